"""The storage pipeline: it hands a page to the next commit, for the WARC and the catalogue."""

from dataclasses import replace
from typing import Any

from webcrawl.addon import Component
from webcrawl.duplicates.index import Match, Original
from webcrawl.items import Page
from webcrawl.outcomes import Outcome, Reason


class StoragePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page) or item.ticket is None or not item.ticket.is_open:
            return item
        verdict = item.verdict
        visit = replace(
            item.ticket.visit(),
            outcome=Outcome(item.outcome),
            reason=Reason(item.reason) if item.reason else None,
            title=item.title,  # an earlier pipeline may have improved on these
            text=item.text,
            duplicate_of=item.duplicate_of,
            similarity=verdict.similarity if isinstance(verdict, Match) else None,
        )
        item.ticket.record(visit, verdict if isinstance(verdict, Original) else None)
        return item
