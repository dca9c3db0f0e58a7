"""The item that the `site` spider yields."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from scrapy.utils.serialize import ScrapyJSONEncoder

from webcrawl.duplicates.index import Verdict
from webcrawl.repository.visit import iso_time
from webcrawl.worker.ticket import Ticket


@dataclass
class Page:
    """A page that may be indexed, with the fields of `webcrawl export`."""

    url: str
    outcome: str
    status: int | None
    content_type: str | None
    depth: int
    parent: str | None
    fetched_at: str
    title: str | None
    text: str | None
    duplicate_of: str | None = None
    reason: str | None = None
    fields: dict[str, Any] | None = None  # what `SiteSpider.extract` returned

    if not TYPE_CHECKING:  # attributes for the pipelines, which are no fields and so not exported
        ticket = verdict = None
    else:
        ticket: Ticket | None = None
        verdict: Verdict | None = None

    @classmethod
    def of(cls, ticket: Ticket, fields: dict[str, Any] | None) -> Self:
        visit = ticket.visit()
        page = cls(
            url=visit.entry.url,
            outcome=visit.outcome.value,
            status=visit.status,
            content_type=visit.content_type,
            depth=visit.entry.depth,
            parent=visit.entry.parent,
            fetched_at=iso_time(visit.time),
            title=visit.title,
            text=visit.text,
            reason=visit.reason and visit.reason.value,
            fields=fields,
        )
        page.ticket = ticket
        return page


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:
            return o.decode(errors="replace") if isinstance(o, bytes) else str(o)


def as_json(item: Any) -> str:
    """As Scrapy's feeds write it, and with whatever they refuse as text."""
    return _Encoder(skipkeys=True).encode(item)
