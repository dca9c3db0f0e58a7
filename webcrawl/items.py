"""The item that the `site` spider yields."""

import json
import math
from dataclasses import dataclass
from datetime import date, time
from typing import TYPE_CHECKING, Any, Self

from itemadapter import ItemAdapter, is_item

from webcrawl.core.times import iso_time
from webcrawl.policy.duplicates.index import Verdict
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
    relevance: float | None = None
    language: str | None = None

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
            relevance=visit.relevance,
            language=visit.language,
        )
        page.ticket = ticket
        return page


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if is_item(value):
        fields = value if isinstance(value, dict) else ItemAdapter(value)
        return {str(_plain(name)): _plain(member) for name, member in fields.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_json(item: Any) -> str:
    """Whatever JSON lacks becomes text."""
    return json.dumps(_plain(item))
