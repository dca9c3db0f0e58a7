"""From a response and its reading to the record of a visit."""

from dataclasses import replace
from typing import Any

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.documents.directives import Directives
from webcrawl.fetch.messages import Exchange
from webcrawl.policy.entry import Entry
from webcrawl.repository.page import metadata_of
from webcrawl.repository.visit import Visit
from webcrawl.worker.readers import Reading

UNKEPT: dict[str, Any] = dict.fromkeys(
    ("title", "text", "markup", "exchange", "relevance", "on_topic", "metadata")
)


def visit_of(
    entry: Entry, exchange: Exchange, reading: Reading, remark: Reason | None, on_topic: bool | None
) -> Visit:
    head, document, is_check = exchange.head, reading.document, entry.role is Role.CHECK
    return Visit(
        entry,
        exchange.started_at,
        Outcome.STORED if 200 <= head.status < 300 else Outcome.HTTP_ERROR,
        None if is_check else exchange.cut_by or reading.flaw or document.flaw or remark,
        status=head.status,
        content_type=document.media_type or head.media_type,
        canonical=document.canonical,
        title=document.title or None,
        text=document.text or None,
        links=document.links,
        listings=document.listings,
        relevance=reading.relevance,
        on_topic=on_topic,
        suspect=reading.suspect,
        language=document.language,
        markup=document.markup,
        metadata=metadata_of(document),
        exchange=None if is_check else exchange,
    )


def within(visit: Visit, restrictions: Directives) -> Visit:
    """Without what the page does not allow to be kept."""
    if not restrictions:
        return visit
    visit = replace(visit, nofollow=Directives.NOFOLLOW in restrictions)
    if visit.outcome is Outcome.HTTP_ERROR:
        is_secret = restrictions & (Directives.NOINDEX | Directives.NOARCHIVE)
        return replace(visit, exchange=None) if is_secret else visit
    if Directives.NOINDEX in restrictions:
        links = tuple(dict.fromkeys(link._replace(text="") for link in visit.links))
        return replace(visit, outcome=Outcome.NOINDEX, reason=Reason.NOINDEX, links=links, **UNKEPT)
    if Directives.NOARCHIVE in restrictions:
        return replace(visit, reason=Reason.NOARCHIVE, exchange=None, markup=None)
    return visit
