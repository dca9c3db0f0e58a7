"""The storage pipeline: it hands a page to the next commit, for the WARC and the catalogue."""

import json
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Spider

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.items import as_json
from webcrawl.repository.page import METADATA
from webcrawl.worker.flow.decisions import Keep
from webcrawl.worker.flow.pages import PagesInFlight
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.glue.component import Component


@dataclass(eq=False)
class StoragePipeline(Component):
    """The catalogue gets the item's content, edits included. The WARC gets the response."""

    pages: PagesInFlight

    def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        context = self.pages.undecided(item)
        if context is None or not isinstance(page := context.page, Parsed):
            return item
        visit = replace(
            page.visit(),
            outcome=Outcome(item.outcome),
            reason=Reason(item.reason) if item.reason else None,
            duplicate_of=item.duplicate_of,
            title=item.title,
            text=item.text,
            language=item.language,
            metadata={name: getattr(item, name) for name in METADATA},
            fields=item.fields and json.loads(as_json(item.fields)),
        )
        context.decide(Keep(visit))
        return item
