"""The `site` spider: seeds in, pages out."""

import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from functools import cached_property
from operator import le
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.http import HtmlResponse, Response

from webcrawl.core.containers import Recent, batches
from webcrawl.core.outcomes import Role
from webcrawl.documents.directives import Directives
from webcrawl.items import Page, as_json
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import linked
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.glue.component import worker_of
from webcrawl.worker.glue.requests import context_of, request_for
from webcrawl.worker.glue.watching import has_receivers

_LINKS_PER_REQUEST = 1000


class SiteSpider(Spider):
    name = "site"

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # A subclass declares arguments of its own as class attributes. scrapyd's start with "_".
        theirs = {n: v for n, v in arguments.items() if n.startswith("_") or hasattr(type(self), n)}
        super().__init__(name, **theirs)
        self.own_arguments = [name for name in theirs if not name.startswith("_")]
        self.crawl_arguments = {n: v for n, v in arguments.items() if n not in theirs}
        # Most links are repeats, and this saves work on them. The frontier guarantees one fetch.
        self._offered: Recent[str, tuple[int, ...]] = Recent(60_000)

    @property
    def follows_links(self) -> bool:
        """Whether it requests just the links of each page, as this class does."""
        return type(self).parse is SiteSpider.parse

    async def start(self) -> AsyncIterator[Request]:
        plan = worker_of(self.crawler).plan
        seeds = map(Entry.of, () if plan.follower else plan.manifest.seeds)
        for batch in batches(seeds, 1 if self._needs_single_requests else _LINKS_PER_REQUEST):
            yield request_for(batch)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Page | Request]:
        context = context_of(response)
        if context is None or not isinstance(page := context.page, Parsed):
            return
        yield from self._requests(self._new_links(page))
        if page.is_indexable and not context.record:
            if fields := self._extracted(response):  # They are kept even if the item is dropped.
                context.advance(replace(page, fields=json.loads(as_json(fields))))
            yield worker_of(self.crawler).pages.make(context, fields)

    def extract(self, response: HtmlResponse) -> dict[str, Any] | None:
        """Return the fields to keep with an HTML page. A subclass may override this."""
        return None

    def _extracted(self, response: Response) -> dict[str, Any] | None:
        try:
            return self.extract(response) if isinstance(response, HtmlResponse) else None
        except Exception:
            self.logger.exception(
                "extract() failed on %s, which is kept without fields", response.url
            )
            return None

    def _requests(self, links: Iterator[Entry]) -> Iterator[Request]:
        """Yield the links in batches if no one looks, since a Request is a link's main cost."""
        if not self._needs_single_requests:
            yield from map(request_for, batches(links, _LINKS_PER_REQUEST))
            return
        queue = worker_of(self.crawler).links
        for link in links:
            queue.expect(link)
            yield request_for([link])
            if queue.is_expected(link):  # What dropped it here may let it pass on another page.
                self._offered.pop(_name(link.url, link.root), None)

    @cached_property
    def _needs_single_requests(self) -> bool:
        is_watched = has_receivers(self.crawler, signals.request_scheduled)
        middlewares = self.settings.getdict("SPIDER_MIDDLEWARES")
        return type(self) is not SiteSpider or bool(middlewares) or is_watched

    def _new_links(self, page: Parsed) -> Iterator[Entry]:
        source, says_nofollow = page.entry, Directives.NOFOLLOW in page.restrictions
        if page.scored:
            for entry in (*(found.entry for found in page.scored.followed), *page.scored.refused):
                way_in = (bool(entry.nofollow), bool(entry.cue), entry.detours, entry.depth)
                if source.role is Role.SITEMAP or self._is_better(entry.url, entry.root, way_in):
                    yield entry
        elif source.role is Role.PAGE:
            for link in page.reading.document.links:
                way_in = (says_nofollow or link.nofollow, bool(link.cue), 0, source.depth)
                if self._is_better(link.url, source.root, way_in):
                    yield linked(source, link, page_says_nofollow=says_nofollow)

    def _is_better(self, url: str, root: str | None, way_in: tuple[int, ...]) -> bool:
        """Return whether a link is new, or better in any respect than one that may be refused."""
        known = self._offered.get(name := _name(url, root))
        if known is not None and (known == way_in or all(map(le, known, way_in))):
            return False
        self._offered[name] = way_in
        return True


def _name(url: str, root: str | None) -> str:
    return f"{url} {root}" if root else url
