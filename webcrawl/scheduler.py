"""Scrapy's scheduler, as a thin front for the frontier. No method here waits for a store."""

import asyncio

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from webcrawl.addon import Component
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.core.saving import UnsavableError
from webcrawl.policy.entry import Entry
from webcrawl.worker.glue import engine
from webcrawl.worker.glue.own_requests import OwnRequests
from webcrawl.worker.glue.requests import carried_by, leased_request
from webcrawl.worker.ticket import Ticket

GRACE = 2.0  # seconds that requests under way get to finish, once the crawl is closing
stop_waiting = object()  # the signal that the grace is over


class Scheduler(Component, BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tickets: dict[Request, Ticket] = {}
        self._own_requests = OwnRequests(crawler)
        self._watcher: asyncio.Task[None] | None = None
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
        return not self.worker.dispatcher.finished

    def enqueue_request(self, request: Request) -> bool:
        # Our middlewares hand back a request whose lease they have ended, just to end its way.
        if (ticket := self._tickets.get(request)) and not ticket.is_open:
            return True
        if isinstance(entry := carried_by(request), Entry):
            self.worker.offer(entry)
            return True
        return self._own_requests.take(request)

    def next_request(self) -> Request | None:
        ticket = self.worker.take()
        if ticket is None:
            return None
        assert self.crawler.spider is not None
        try:
            request = leased_request(ticket, self.crawler.spider)
        except (UnsavableError, TypeError, ValueError, KeyError) as error:
            self.worker.fail(
                UserError(
                    f"The saved request for {ticket.entry.url} cannot be restored: {error}. The "
                    "crawl is paused and nothing is lost: put that back in the spider, and resume."
                )
            )
            ticket.close()
            return None
        self._tickets[request] = ticket
        return request

    def _processed(self, request: Request) -> None:
        if ticket := self._tickets.pop(request, None):
            ticket.close()

    def _on_change(self) -> None:
        engine.wake(self.crawler)
        self._close_if_due()

    def _close_if_due(self) -> None:
        out_of_time = self.worker.out_of_time
        if (self.worker.error or out_of_time) and self.crawler.engine.running and not self._closer:
            reason = "error" if self.worker.error else Reason.MAX_TIME
            self._closer = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason=reason)
            )

    async def _watch(self) -> None:
        """Close the crawl when it is due, and see that closing does not take long."""
        while not engine.is_closing(self.crawler):
            await asyncio.sleep(0.1)
            self._close_if_due()
        self.worker.dispatcher.stop_leasing()
        await asyncio.sleep(GRACE)
        self.worker.stop_waiting()
        self.crawler.signals.send_catch_log(stop_waiting)
