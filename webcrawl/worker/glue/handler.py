"""Scrapy's download handler for http and https, on webcrawl's own client."""

import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from mimetypes import guess_type

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.core.interruptions import Interruptible
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.media import UNTOLD
from webcrawl.documents.model import HTML_TYPES
from webcrawl.fetch.address_limit import Share
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, Head, InterruptedFetchError, NotNowError
from webcrawl.policy.admission import type_wanted
from webcrawl.policy.politeness.pacing import wait_for_address
from webcrawl.repository.job import Job
from webcrawl.urls.resolve import host_of, try_resolve
from webcrawl.urls.routes import without_route
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.fields import RequestFields
from webcrawl.worker.glue.requests import context_of, may_repeat
from webcrawl.worker.glue.responses import response_for, typed
from webcrawl.worker.glue.signals import stop_waiting
from webcrawl.worker.glue.transport import Transport, tls_of
from webcrawl.worker.glue.watching import Watch
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources


@dataclass(eq=False)
class HttpHandler(Component):
    crawler: Crawler
    plan: Plan
    guard: Guard
    counts: Counter[str]
    job: Job
    dispatcher: Dispatcher
    subresources: Subresources
    delay_at: Callable[[str], float]
    fail: Callable[[Exception], None]

    lazy = False

    def __post_init__(self) -> None:
        settings, plan = self.crawler.settings, self.plan
        tls = tls_of(settings, plan.tuning.ca_file)
        self._client = Client(self.guard, tls, plan.most_idle, spool_in=self.job.path)
        self._transport = Transport(settings)
        self._fields = RequestFields(settings, plan, self.guard)
        self._limits = Limits(
            settings.getint("DOWNLOAD_MAXSIZE") or math.inf,
            settings.getfloat("DOWNLOAD_TIMEOUT") or math.inf,
        )
        self._warn_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._fetches = Interruptible(partial(InterruptedFetchError, "the crawl is stopping"))
        self.crawler.signals.connect(self._fetches.interrupt, stop_waiting)

    async def download_request(self, request: Request) -> Response:
        context = context_of(request)
        page = context.page if context else None
        exchange = await self._fetch(self._fetch_for(request, page))
        request.meta["download_latency"] = exchange.seconds
        if self.plan.logins.covers(host_of(exchange.url)):
            exchange = replace(exchange, head=exchange.head.without_cookies())
        self.counts["responses"] += 1
        self.counts["response_bytes"] += len(exchange.body)
        if context is None:  # It has bypassed the scheduler, and so our middlewares.
            return typed(response_for(exchange), exchange.body)
        context.advance(context.page.fetched(exchange))
        return response_for(exchange)

    async def close(self) -> None:
        self._client.close()

    def _fetch_for(self, request: Request, page: Leased | None) -> Fetch:
        plan, url = self.plan, without_route(request.url) if page else _resolved(request.url)
        meta, (fields, secret_fields) = request.meta, self._fields.of(request, url, page)
        limits, watch = self._limits, None
        if plan.has_own_code:
            size = meta.get("download_maxsize", limits.body_size) or math.inf
            limits = Limits(size, meta.get("download_timeout") or limits.seconds)
            watch = Watch(self.crawler, request, meta.get("download_warnsize", self._warn_size))

        def on_head(head: Head) -> Reason | None:
            is_unwanted = page is not None and not _wants_body(page, head)
            return (watch and watch.on_head(head)) or (Reason.MEDIA_TYPE if is_unwanted else None)

        return Fetch(
            url,
            limits,
            fields,
            secret_fields,
            method=request.method,
            body=request.body,
            is_body_secret=page is not None and page.entry.is_loan,
            proxy=self._transport.proxy_for(request, url),
            source=self._transport.source_for(request),
            may_repeat=may_repeat(request, page),
            share=self._share_of(host_of(url)),
            on_head=on_head,
            on_piece=watch.on_piece if watch else None,
            closes_for=lambda head: wait_for_address(head, plan.tuning.max_wait, time.time()),
            room_for=self._room_for(page),
        )

    def _share_of(self, host: str) -> Share:
        """Return a host's share of its address, of which each of the job's processes has a part."""
        tuning, workers = self.plan.tuning, self.plan.options.workers
        places = max(tuning.ip_concurrency // workers, self.plan.hosts[host].host_concurrency)
        interval = min(1 / tuning.ip_rate, self.delay_at(host)) if tuning.ip_rate else 0
        return Share(places, interval * workers)

    def _room_for(self, page: Leased | None) -> Callable[[int], Awaitable[None]] | None:
        """Return the wait for memory. A fetch that a page waits for must not wait for that page."""
        if page is None or self.subresources.awaits(page.lease):
            return None
        return partial(self.dispatcher.memory.acquire, page.lease.token)

    async def _fetch(self, fetch: Fetch) -> Exchange:
        try:
            async with self._fetches.block():
                return await self._client.fetch(fetch)
        except OSError as error:  # The network's errors are FetchErrors, so this is the disk's.
            self.fail(error)
            raise NotNowError("the body could not be written") from None


def _resolved(address: str) -> str:
    if url := try_resolve(address):
        return url
    raise ValueError(f"{address!r} is not an http or https URL")


def _wants_body(page: Leased, head: Head) -> bool:
    """Return whether to download the body. HTML always is, since it links to the wanted types."""
    if page.entry.role is Role.CHECK:
        return False
    if (
        page.entry.role is not Role.PAGE
        or page.entry.may_be_sitemap
        or not 200 <= head.status < 300
    ):
        return True
    label, types = head.media_type, page.options.types
    if types and label and label in UNTOLD:  # The label says nothing, so the name must promise it.
        return type_wanted(types, label) or type_wanted(types, guess_type(page.entry.url)[0])
    return label in (None, *HTML_TYPES) or type_wanted(types, label)
