"""Scoring a page's links for the crawl's order, before the spider follows them."""

from dataclasses import dataclass, replace

from scrapy.http import Response

from webcrawl.core.outcomes import Role
from webcrawl.middlewares.base import AfterParse, Steps
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.ordering.prioritizer import Prioritizer

_MANY_LINKS = 2000


@dataclass(eq=False)
class ScoringMiddleware(AfterParse):
    prioritizer: Prioritizer

    def after_parse(self, page: Parsed, response: Response) -> Steps:
        role, document = page.entry.role, page.reading.document
        is_scored_page = role is Role.PAGE and page.is_success and self.prioritizer.scores_links
        if not (is_scored_page or (role is Role.SITEMAP and document.listings)):
            return None
        if len(document.listings or document.links) > _MANY_LINKS:
            return self._score_in_thread(page)
        return replace(page, scored=self.prioritizer.score_links(page.link_source()))

    async def _score_in_thread(self, page: Parsed) -> Parsed:
        """Keep the reactor free, because a large sitemap takes seconds."""
        return replace(page, scored=await self.prioritizer.score_in_thread(page.link_source()))
