"""The `site` spider: seeds in, pages out."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.addon import worker_of
from webcrawl.frontier.entry import Entry
from webcrawl.items import Page
from webcrawl.outcomes import Reason, Role
from webcrawl.politeness.directives import Directives
from webcrawl.recent import Recent
from webcrawl.requests import request_for, ticket_of
from webcrawl.worker.ticket import Ticket
from webcrawl.worker.worker import Worker


class SiteSpider(Spider):
    name = "site"

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # A subclass declares arguments of its own as class attributes. scrapyd's start with "_".
        theirs = {n: v for n, v in arguments.items() if n.startswith("_") or hasattr(type(self), n)}
        super().__init__(name, **theirs)
        self.arguments = {n: v for n, v in arguments.items() if n not in theirs}
        # Most links are repeats. This spares them a request; the frontier is what guarantees once.
        self._offered: Recent[str, tuple[bool, int]] = Recent(200_000)

    @cached_property
    def _worker(self) -> Worker:
        return worker_of(self.crawler)

    async def start(self) -> AsyncIterator[Request]:
        for url in self._worker.plan.manifest.seeds:
            yield request_for(Entry.of(url))

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Page | Request]:
        ticket = ticket_of(response)
        if ticket is None or not 200 <= response.status < 300:
            return
        if ticket.entry.role is Role.SITEMAP:
            yield from self._follow_listings(ticket)
            return
        yield from self._follow(ticket)
        if ticket.is_open and Directives.NOINDEX not in ticket.restrictions:
            yield Page.of(ticket)

    def _follow(self, ticket: Ticket) -> Iterator[Request]:
        page, depth = ticket.entry, ticket.entry.depth + 1
        by_page = Reason.ROBOTS_NOFOLLOW if Directives.NOFOLLOW in ticket.restrictions else None
        for link in ticket.reading.document.links:
            nofollow = by_page or (Reason.REL_NOFOLLOW if link.nofollow else None)
            # A link that was refused may yet be admitted by a better way in.
            way_in = (nofollow is not None, depth)
            known = self._offered.get(link.url)
            if known is None or way_in < known or page.root:
                self._offered[link.url] = way_in
                yield request_for(
                    Entry(link.url, link.key, depth, page.url, root=page.root, nofollow=nofollow)
                )

    def _follow_listings(self, ticket: Ticket) -> Iterator[Request]:
        sitemap = ticket.entry
        # A sitemap is no step of its own, unless it is a feed that a page linked to.
        depth = sitemap.depth + (not sitemap.may_be_sitemap)
        for listing in ticket.reading.document.listings or ():
            entry = Entry(
                listing.url,
                listing.key,
                depth,
                sitemap.url,
                root=sitemap.root,
                listings=sitemap.listings,
            )
            if listing.is_sitemap:
                entry = replace(entry, role=Role.SITEMAP, nesting=sitemap.nesting + 1)
            else:
                entry = replace(entry, depth=max(depth, 1), listings=sitemap.listings + 1)
            yield request_for(entry)
