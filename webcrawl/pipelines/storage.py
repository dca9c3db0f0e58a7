"""The storage pipeline: it hands a page to the next commit, for the WARC and the catalogue."""

import json
from dataclasses import replace
from typing import Any

from webcrawl.addon import Component
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.items import Page, as_json
from webcrawl.urls.canonical import canonical_key


class StoragePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page) or item.ticket is None or not item.ticket.is_open:
            return item
        verdict = item.verdict
        match = verdict.match if verdict else None
        visit = replace(
            item.ticket.visit(),
            outcome=Outcome(item.outcome),
            reason=Reason(item.reason) if item.reason else None,
            title=item.title,  # an earlier pipeline may have improved on these
            text=item.text,
            duplicate_of=item.duplicate_of,
            similarity=match.similarity if match else None,
            supersedes=canonical_key(match.original.url) if match and match.displaced else None,
            original=verdict.page if verdict else None,
            fields=item.fields and json.loads(as_json(item.fields)),
        )
        item.ticket.record(visit)
        return item
