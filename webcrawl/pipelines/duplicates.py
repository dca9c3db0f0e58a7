"""The near-duplicate pipeline: it marks a page with its original, and drops nothing."""

from typing import Any

from itemadapter import ItemAdapter

from webcrawl.addon import Component
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.items import Page
from webcrawl.policy.duplicates.index import Original, Verdict
from webcrawl.urls.canonical import fingerprint


class DuplicatesPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        ticket = item.ticket if isinstance(item, Page) else None
        if ticket is None or not ticket.is_open or ticket.reading.signature is None:
            return item
        if not ticket.entry.is_plain:
            return item
        if ticket.reading.flaw or (ticket.exchange and ticket.exchange.cut_by):
            return item  # a part of a page says nothing of the rest, and must not stand for it
        entry, reading = ticket.entry, ticket.reading
        page = Original(
            fingerprint(entry.key),
            entry.url,
            ticket.reading.signature,
            ticket.rank,
            reading.document.canonical,
        )
        try:
            match = await self.worker.verdicts.original_for(page)
        except Exception as error:  # unjudged, it must not count as done
            self.worker.fail(error)
            ticket.put_back()
            return item
        item.verdict = Verdict(page, match)
        if match and not match.displaced:
            reason = Reason.EXACT_COPY if match.exact else Reason.NEAR_DUPLICATE
            ItemAdapter(item).update(
                outcome=Outcome.DUPLICATE.value,
                duplicate_of=match.original.url,
                reason=reason.value,
            )
        return item
