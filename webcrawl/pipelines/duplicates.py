"""The near-duplicate pipeline: it marks a page with its original, and drops nothing."""

from typing import Any

from itemadapter import ItemAdapter

from webcrawl.addon import Component
from webcrawl.duplicates.index import Original
from webcrawl.items import Page
from webcrawl.outcomes import Outcome, Reason
from webcrawl.urls.canonical import fingerprint


class DuplicatesPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        ticket = item.ticket if isinstance(item, Page) else None
        if ticket is None or not ticket.is_open or ticket.reading.signature is None:
            return item
        page = Original(fingerprint(ticket.entry.key), ticket.entry.url, ticket.reading.signature)
        try:
            match = await self.worker.verdicts.original_for(page)
        except Exception as error:  # unjudged, it must not count as done
            self.worker.fail(error)
            ticket.put_back()
            return item
        item.verdict = match or page
        if match:
            reason = Reason.EXACT_COPY if match.exact else Reason.NEAR_DUPLICATE
            ItemAdapter(item).update(
                outcome=Outcome.DUPLICATE.value,
                duplicate_of=match.original.url,
                reason=reason.value,
            )
        return item
