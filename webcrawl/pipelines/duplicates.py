"""The near-duplicate pipeline: it marks a page with its original, and drops nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scrapy import Spider

from webcrawl.core.containers import with_changes
from webcrawl.policy.duplicates.index import Verdict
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
        if (candidate := page.as_original()) is None:
            return item
        try:
            match = await self.verdicts.original_for(candidate)
        except Exception as error:  # A page that was not classified must not count as done.
            self.fail(error)
            context.decide(PutBack())
            return item
        context.advance(page := with_changes(page, verdict=Verdict(candidate, match)))
        if match and (visit := page.visit()).duplicate_of:
            # A pipeline may yet pass the original over, and then this is stored in its place.
            await self.pages.until_decided(visit.duplicate_of)
            marks = {"outcome": str(visit.outcome), "reason": str(visit.reason)}
            values_of(item).update(marks, duplicate_of=visit.duplicate_of)
        return item
