"""The `site` spider: seeds in, pages out."""

from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from operator import le
from typing import Any

from pydispatch.dispatcher import getAllReceivers
from scrapy import Request, Spider, signals
from scrapy.http import HtmlResponse, Response

from webcrawl.addon import worker_of
from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Role
from webcrawl.documents.directives import Directives
from webcrawl.items import Page
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import linked
from webcrawl.worker.glue.requests import request_for, ticket_of
from webcrawl.worker.ticket import Ticket
from webcrawl.worker.worker import Worker


class SiteSpider(Spider):
    name = "site"

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # A subclass declares arguments of its own as class attributes. scrapyd's start with "_".
        theirs = {n: v for n, v in arguments.items() if n.startswith("_") or hasattr(type(self), n)}
        super().__init__(name, **theirs)
        self.own_arguments = [name for name in theirs if not name.startswith("_")]
        self.crawl_arguments = {n: v for n, v in arguments.items() if n not in theirs}
        # Most links are repeats. This spares them a request; the frontier is what guarantees once.
        self._offered: Recent[str, tuple[int, ...]] = Recent(60_000)

    @property
    def follows_links(self) -> bool:
        """Whether it requests just the links of each page, as this class does."""
        return type(self).parse is SiteSpider.parse

    @cached_property
    def _worker(self) -> Worker:
        return worker_of(self.crawler)

    async def start(self) -> AsyncIterator[Request]:
        for url in self._worker.plan.manifest.seeds:
            yield request_for(Entry.of(url))

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Page | Request]:
        ticket = ticket_of(response)
        if ticket is None or ticket.entry.role is Role.ASSET or not 200 <= response.status < 300:
            return
        is_page, prioritizer = ticket.entry.role is Role.PAGE, self._worker.prioritizer
        if is_page and not prioritizer.scores_links:
            yield from self._requests(self._new_links(ticket))
        elif is_page or ticket.reading.document.listings:
            scored = prioritizer.score_links(ticket)
            entries = [*(found.entry for found in scored.followed), *scored.refused]
            yield from self._requests(filter(self._is_new, entries) if is_page else iter(entries))
            prioritizer.pass_on(ticket, scored)
        if is_page and ticket.is_open and Directives.NOINDEX not in ticket.restrictions:
            yield Page.of(ticket, self._extracted(response))

    def extract(self, response: HtmlResponse) -> dict[str, Any] | None:
        """For a subclass: the fields to keep with an HTML page."""
        return None

    def _extracted(self, response: Response) -> dict[str, Any] | None:
        try:
            return self.extract(response) if isinstance(response, HtmlResponse) else None
        except Exception:
            self.logger.exception(
                "extract() failed on %s, which is kept without fields", response.url
            )
            return None

    def _requests(self, entries: Iterator[Entry]) -> Iterator[Request]:
        """A request costs more than all else that is done for a link, so none is made unseen."""
        for entry in entries:
            if self._has_onlookers:
                yield request_for(entry)
            elif self._worker.admits(entry):
                self._worker.offer(entry)

    @cached_property
    def _has_onlookers(self) -> bool:
        listeners = getAllReceivers(self.crawler, signals.request_scheduled)
        middlewares = self.settings.getdict("SPIDER_MIDDLEWARES")
        return type(self) is not SiteSpider or bool(middlewares) or any(True for _ in listeners)

    def _new_links(self, ticket: Ticket) -> Iterator[Entry]:
        page, says_nofollow = ticket.entry, Directives.NOFOLLOW in ticket.restrictions
        for link in ticket.reading.document.links:
            if self._is_better(link.url, page.root, (says_nofollow or link.nofollow, page.depth)):
                yield linked(page, link, page_says_nofollow=says_nofollow)

    def _is_new(self, entry: Entry) -> bool:
        way_in = (bool(entry.nofollow), entry.detours, entry.depth)
        return self._is_better(entry.url, entry.root, way_in)

    def _is_better(self, url: str, root: str | None, way_in: tuple[int, ...]) -> bool:
        """A link that was refused may yet be admitted by a way in that is better in any respect."""
        name = f"{url} {root}" if root else url
        known = self._offered.get(name)
        if known is not None and (known == way_in or all(map(le, known, way_in))):
            return False
        self._offered[name] = way_in
        return True
