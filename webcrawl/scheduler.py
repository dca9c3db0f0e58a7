"""Scrapy's scheduler, as a thin front for the frontier. No method here waits for a store."""

import asyncio
import logging
from dataclasses import dataclass

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.core.saving import UnsavableError
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.flow import Flow
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.followers import ASKED_TO_STOP
from webcrawl.worker.glue import engine
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.loans import Loans
from webcrawl.worker.glue.own_requests import OwnRequests
from webcrawl.worker.glue.requests import context_of, detach, leased_request, links_in
from webcrawl.worker.glue.signals import stop_waiting
from webcrawl.worker.glue.watching import has_receivers
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

GRACE = 2.0  # Requests under way get this many seconds to finish, once the crawl is closing.


@dataclass(eq=False)
class Scheduler(Component, BaseScheduler):
    """Passes requests to and from the frontier, and starts and stops the worker with the crawl."""

    crawler: Crawler
    worker: Worker
    dispatcher: Dispatcher
    flow: Flow
    links: LinkQueue

    def __post_init__(self) -> None:
        self._own_requests = OwnRequests.from_crawler(self.crawler)
        self._loans = Loans.shared(self.crawler)
        self._watcher: asyncio.Task[None] | None = None
        self._has_started = asyncio.Event()
        self.crawler.signals.connect(self._start, signals.engine_started)
        self._closer: asyncio.Task[None] | None = None

    def open(self, spider: Spider) -> None:
        engine.when_processed(self.crawler, self._processed)
        self.worker.start(self._on_change)
        self._watcher = asyncio.create_task(self._watch())

    def close(self, reason: str) -> Deferred[None]:
        if self._watcher:
            self._watcher.cancel()
        return deferred_from_coro(self.worker.finish(reason))

    def has_pending_requests(self) -> bool:
        return not self.dispatcher.finished

    def enqueue_request(self, request: Request) -> bool:
        # Our middlewares hand back a request that they have decided about, just to end its way.
        if (context := context_of(request)) and context.record:
            return True
        for link in (links := links_in(request)):
            self.links.offer(link)
        return bool(links) or self._own_requests.take(request)

    def next_request(self) -> Request | None:
        self._loans.is_served = True
        while (context := self.flow.take()) and self._loans.claim(context):
            pass
        if context is None:
            return None
        assert self.crawler.spider is not None
        try:
            return leased_request(context, self.crawler.spider)
        except (UnsavableError, TypeError, ValueError, KeyError) as error:
            self.worker.fail(
                UserError(
                    f"The saved request for {context.page.entry.url} cannot be restored: {error}. "
                    "The crawl is paused and nothing is lost: put that back in the spider, and "
                    "resume."
                )
            )
            self.flow.close(context)
            return None

    def _processed(self, request: Request) -> None:
        try:
            if context := detach(request):
                self.flow.close(context)
        except Exception as error:  # The lease would otherwise be renewed for ever.
            self.worker.fail(error)

    def _on_change(self) -> None:
        engine.wake(self.crawler)
        self._close_if_due()

    def _close_if_due(self) -> None:
        is_due = self.worker.error or self.worker.out_of_time or ASKED_TO_STOP.is_set()
        if is_due and self.crawler.engine.running and not self._closer:
            reason = "error" if self.worker.error else Reason.MAX_TIME
            reason = "shutdown" if ASKED_TO_STOP.is_set() else reason
            self._closer = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason=reason)
            )

    def _start(self) -> None:
        self._has_started.set()

    def _is_closing(self) -> bool:
        """Return whether the engine takes no more requests although it has room for them."""
        own, slot = self.crawler.engine, self.crawler.engine.scraper.slot
        is_full = own.downloader.needs_backout() or (slot is not None and slot.needs_backout())
        return not own.running or (own.needs_backout() and not is_full)

    async def _watch(self) -> None:
        """Close the crawl when it is due, and see that closing does not take long."""
        await self._has_started.wait()
        if has_receivers(self.crawler, signals.request_dropped):
            logger.warning(
                "request_dropped is not sent for a request that the frontier has had before. "
                "`webcrawl explain` tells what became of a URL."
            )
        has_run = is_closing = False
        while not is_closing:
            await asyncio.sleep(0.1)
            self._close_if_due()
            has_run = has_run or self.crawler.engine.running or self._loans.is_served
            is_closing = has_run and (self._closer is not None or self._is_closing())
        self.dispatcher.stop_leasing()
        self.worker.followers.stop()
        await asyncio.sleep(GRACE)
        self.worker.stop_waiting()
        self.crawler.signals.send_catch_log(stop_waiting)
