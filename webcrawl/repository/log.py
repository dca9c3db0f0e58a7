"""Reading entries and links back from a catalogue's log of visits."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace

from webcrawl.core.outcomes import Role
from webcrawl.documents.model import Document, Listing
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import linked, listed
from webcrawl.policy.revisits.history import History
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.links import unpack_links
from webcrawl.urls.canonical import keys_of

Step = tuple[Entry, list[Entry]]  # This is a fetched entry, and the entries that it led to.


def steps(catalogue: Catalogue, after: int = 0, until: float = math.inf) -> Iterator[Step]:
    """Yield a step for each visit whose id is above `after` and at most `until`."""
    columns, where = "key, entry, links, listings, offers, nofollow", "id > ? AND id <= ?"
    for row in catalogue.select(f"SELECT {columns} FROM visits WHERE {where}", after, until):
        entry, nofollow = entry_in(row), bool(row["nofollow"])
        leads = [Entry.decode(offer) for offer in json.loads(row["offers"] or "[]")]
        if row["listings"] is not None and entry.role is not Role.ASSET:
            leads += [listed(entry, Listing(*fields)) for fields in json.loads(row["listings"])]
        elif entry.role is Role.PAGE:
            found = unpack_links(row["links"], row["key"])
            leads += [linked(entry, link, page_says_nofollow=nofollow) for link in found]
        yield entry, leads


def entry_in(row: Row) -> Entry:
    """Return a visit's entry with the row's key, since a POST's request is not stored."""
    return replace(Entry.decode(row["entry"]), key=row["key"])


def document_in(row: Row) -> Document:
    listings = row["listings"] and tuple(Listing(*one) for one in json.loads(row["listings"]))
    title, text = row["title"] or "", row["text"] or ""
    return Document(
        title=title,
        text=text,
        links=tuple(unpack_links(row["links"], row["key"])),
        listings=listings,
    )


def retry_of(visit: Row) -> Entry | None:
    """Return the entry that fetches a visit's URL again. The log lacks the body of a POST."""
    history = History.of(json.loads(visit["past"])) if visit["past"] else None
    entry = entry_in(visit)
    if entry.role is Role.ASSET and entry.salt and not (entry.retries or entry.chain):
        return None  # A script asked for it, with headers that the log lacks.
    entry = entry.retried(visit["fetched_at"], history)
    return entry if entry.key in keys_of(entry.url) else None
