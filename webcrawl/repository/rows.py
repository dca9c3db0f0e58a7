"""The catalogue's rows for visits and refusals."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from webcrawl.core.database import Database
from webcrawl.core.times import iso_time
from webcrawl.policy.entry import Entry
from webcrawl.repository.archive import Placement
from webcrawl.repository.links import pack_links
from webcrawl.repository.packing import pack_markdown, pack_markup, pack_text
from webcrawl.repository.visit import Refusal, Visit
from webcrawl.urls.resolve import host_of, origin_of

_FROM_ENTRY = ("key", "url", "host", "role", "depth", "parent")
_FROM_VISIT = """outcome reason detail status content_type location canonical duplicate_of
    similarity relevance on_topic suspect supersedes title language nofollow
    run change due""".split()
_FROM_PLACEMENT = ("payload_digest", "warc_file", "warc_offset", "warc_length")
_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


def insert_visits(
    db: Database, visits: Sequence[tuple[Visit, Placement | None]], worker: str
) -> None:
    db.insert_named("visits", [_visit_row(visit, place, worker) for visit, place in visits])
    firsts = (v for v, _ in visits if v.links and not v.entry.own_history)
    linking = [(v.entry.key, {link.key for link in v.links}) for v in firsts]
    db.insert("count_links", linked_hosts(linking))


def insert_refusals(db: Database, refusals: Iterable[Refusal]) -> None:
    db.insert("refuse", [_refusal_row(refusal) for refusal in refusals])


def _visit_row(visit: Visit, placement: Placement | None, worker: str) -> dict[str, Any]:
    entry = visit.entry
    return {
        **{name: getattr(entry, name) for name in _FROM_ENTRY},
        **{name: getattr(visit, name) for name in _FROM_VISIT},
        **dict(zip(_FROM_PLACEMENT, placement or [None] * 4, strict=True)),
        "fetched_at": iso_time(visit.time),
        "worker": worker,
        "entry": _stored(entry),
        "revisit": entry.own_history is not None,
        "markup": pack_markup(visit.markup),
        "text": pack_text(visit.text),
        "markdown": pack_markdown(visit.markdown, visit.text),
        "decisive": visit.is_decisive,
        "past": visit.history and _dumps(visit.history._replace(outline="")),
        "size": len(visit.exchange.body) if visit.exchange else 0,
        "seconds": round(visit.exchange.seconds, 3) or None if visit.exchange else None,
        "links": pack_links(visit.links, entry.key),
        "listings": None if visit.listings is None else _dumps(visit.listings),
        "offers": _dumps(list(map(_stored, visit.offers))) if visit.offers else None,
        "fields": json.dumps(visit.fields) if visit.fields else None,
        "metadata": json.dumps(visit.metadata) if visit.metadata else None,
        "signature": visit.original.encode() if visit.original else None,
    }


def _refusal_row(refusal: Refusal) -> tuple[Any, ...]:
    entry, reason, detail, outcome = refusal
    state = (entry.key, entry.url, entry.role, outcome, reason, detail, entry.depth, entry.parent)
    return *state, _stored(entry)


def _stored(entry: Entry) -> str:
    """Encode an entry for the catalogue, without its request, which may hold secrets."""
    if entry.request or entry.features or entry.history:
        features = entry.features and entry.features._replace(words="")
        entry = replace(entry, request=None, features=features, history=None)
    return entry.encode()


def linked_hosts(pages: Iterable[tuple[str, set[str]]]) -> list[tuple[str, int]]:
    """Count the links to each other host, given each page's key and the keys of its links."""
    hosts: Counter[str] = Counter()
    for key, links in pages:
        home = origin_of(key) + "/"
        hosts.update(host_of(link) for link in links if not link.startswith(home))
    return list(hosts.items())
