"""Scrapy's download handler for http and https, on webcrawl's own client."""

import asyncio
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

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.media import UNTOLD
from webcrawl.documents.model import HTML_TYPES
from webcrawl.fetch.address_limit import Share
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.coding import ACCEPT_ENCODING
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.dialing import Dialer, Proxy
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError, Head, NotNowError
from webcrawl.policy.admission import type_wanted
from webcrawl.policy.politeness.pacing import wait_for_address
from webcrawl.repository.job import Job
from webcrawl.urls.resolve import host_of, try_resolve
from webcrawl.urls.routes import without_route
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import context_of
from webcrawl.worker.glue.responses import response_for, typed
from webcrawl.worker.glue.signals import stop_waiting
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_ACCEPT_ENCODING = ACCEPT_ENCODING.encode()
_HARMLESS = {b"Accept", b"Accept-Encoding", b"Content-Type", b"Origin", b"User-Agent"}
_SECRET_FIELDS = (b"Authorization", b"Cookie")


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
        verify = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        dialer = Dialer(verify=verify, authorities=plan.tuning.ca_file)
        self._client = Client(self.guard, dialer, plan.most_idle, spool_in=self.job.path)
        self._limits = Limits(
            settings.getint("DOWNLOAD_MAXSIZE") or math.inf,
            settings.getfloat("DOWNLOAD_TIMEOUT") or math.inf,
        )
        self._under_way: set[asyncio.Timeout] = set()
        self.crawler.signals.connect(self._abort, stop_waiting)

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
        timeout = request.meta.get("download_timeout")
        login = plan.logins.fields_for(url)
        replaced = {b"Proxy-Authorization", *(name for name, _ in login)} - {b"Cookie"}
        codings = [_ACCEPT_ENCODING if page else b"identity"]
        usual = [] if b"Accept-Encoding" in request.headers else [(b"Accept-Encoding", codings)]
        given = [
            (name, value)
            for name, values in [*dict.items(request.headers), *usual]
            if name not in replaced
            for value in values
        ]
        secret = {*_SECRET_FIELDS}
        if page and self.subresources.awaits(page.lease) and plan.logins.covers(page.lease.host):
            secret |= {name for name, _ in given} - _HARMLESS  # A script may send tokens in any.
        return Fetch(
            url,
            replace(self._limits, seconds=timeout) if timeout else self._limits,
            fields=[field for field in given if field[0] not in secret],
            secret_fields=_one_cookie_field([*login, *(f for f in given if f[0] in secret)]),
            method=request.method,
            body=request.body,
            proxy=_proxy(request),
            share=self._share_of(host_of(url)),
            wants_body=lambda head: page is None or _wants_body(page, head),
            closes_for=lambda head: wait_for_address(head, plan.tuning.max_wait, time.time()),
            room_for=self._room_for(page),
        )

    def _share_of(self, host: str) -> Share:
        tuning = self.plan.tuning
        places = max(tuning.ip_concurrency, self.plan.hosts[host].host_concurrency)
        return Share(places, min(1 / tuning.ip_rate, self.delay_at(host)) if tuning.ip_rate else 0)

    def _room_for(self, page: Leased | None) -> Callable[[int], Awaitable[None]] | None:
        """Return the wait for memory. A fetch that a page waits for must not wait for that page."""
        if page is None or self.subresources.awaits(page.lease):
            return None
        return partial(self.dispatcher.memory.acquire, page.lease.token)

    async def _fetch(self, fetch: Fetch) -> Exchange:
        try:
            async with asyncio.timeout(None) as abort:
                self._under_way.add(abort)
                try:
                    return await self._client.fetch(fetch)
                finally:
                    self._under_way.discard(abort)
        except TimeoutError:
            raise NotNowError("the crawl is stopping") from None
        except OSError as error:  # The network's errors are FetchErrors, so this is the disk's.
            self.fail(error)
            raise NotNowError("the body could not be written") from None

    def _abort(self) -> None:
        for abort in self._under_way:
            abort.reschedule(0)


def _resolved(address: str) -> str:
    if url := try_resolve(address):
        return url
    raise ValueError(f"{address!r} is not an http or https URL")


def _one_cookie_field(fields: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    cookies = b"; ".join(value for name, value in fields if name == b"Cookie")
    return [f for f in fields if f[0] != b"Cookie"] + ([(b"Cookie", cookies)] if cookies else [])


def _proxy(request: Request) -> Proxy | None:
    """Return the proxy that Scrapy's middleware has chosen, by the environment or the meta."""
    if not (address := request.meta.get("proxy")):
        return None
    url = try_resolve(address if "://" in address else f"http://{address}")
    if url is None:
        raise FetchError(Reason.CONNECT_ERROR, f"the proxy {address} is not an http or https proxy")
    return Proxy(url, request.headers.get(b"Proxy-Authorization"))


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
