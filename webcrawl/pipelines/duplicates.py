"""The near-duplicate pipeline: it marks a page with its original, and drops nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Spider

from webcrawl.policy.duplicates.index import Original, Verdict
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.flow.decisions import PutBack
from webcrawl.worker.flow.pages import PagesInFlight, values_of
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.glue.component import Component
from webcrawl.worker.verdicts import Verdicts


@dataclass(eq=False)
class DuplicatesPipeline(Component):
    """Pages are compared as they were fetched, whatever an earlier pipeline has edited."""

    pages: PagesInFlight
    verdicts: Verdicts
    fail: Callable[[Exception], None]

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        context = self.pages.undecided(item)
        if context is None or not isinstance(page := context.page, Parsed):
            return item
        if (candidate := _as_original(page)) is None:
            return item
        try:
            match = await self.verdicts.original_for(candidate)
        except Exception as error:  # A page that was not classified must not count as done.
            self.fail(error)
            context.decide(PutBack())
            return item
        context.advance(page := replace(page, verdict=Verdict(candidate, match)))
        if match and (visit := page.visit()).duplicate_of:
            marks = {"outcome": str(visit.outcome), "reason": str(visit.reason)}
            values_of(item).update(marks, duplicate_of=visit.duplicate_of)
        return item


def _as_original(page: Parsed) -> Original | None:
    """Return the page as the index would file it. A part of a page must not stand for the whole."""
    entry, reading = page.entry, page.reading
    if reading.signature is None or reading.flaw or page.exchange.cut_by or not entry.is_plain:
        return None
    if entry.own_history and reading.document.is_login_wall:  # It will not replace the page.
        return None
    canonical = reading.document.canonical
    return Original(fingerprint(entry.key), entry.url, reading.signature, page.rank, canonical)
