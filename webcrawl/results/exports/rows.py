"""A job's pages as rows."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from webcrawl.core.outcomes import Outcome, Role
from webcrawl.frontier.contract import Store
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.originals import settle_all
from webcrawl.results.status import BUDGETS


@contextmanager
def as_of(at: str | None, catalogue: Catalogue, measure: Similarity) -> Iterator[None]:
    """Within this, the catalogue stands still, as it was then or else as it is now.

    The log does not tell of duplicates that were judged again, so that is done over.
    """
    with catalogue.snapshot():
        if at:
            with TemporaryDirectory() as scratch, closing(SqliteStore(Path(scratch, "f"))) as store:
                settle_all(catalogue.turn_back(at), store.index, measure)
        yield


def every_url(catalogue: Catalogue, store: Store | None) -> Iterator[Row]:
    """One state for each URL fetched, refused or queued. Only the frontier knows the queued."""
    overtaken = set()  # refused once, and queued since
    for row in _queued(catalogue, store) if store else ():
        state = catalogue.state(row["key"])
        if state is None or state["visit"] is None or state["outcome"] == Outcome.REFUSED:
            if state:
                overtaken.add(row["key"])
            yield row
    yield from (row for row in catalogue.pages(assets=True) if row["key"] not in overtaken)


def queued_row(entry: Entry, reason: str | None) -> Row:
    known = {"key": entry.key, "url": entry.url, "depth": entry.depth, "parent": entry.parent}
    return known | {"outcome": Outcome.QUEUED.value, "reason": reason}


def reason_to_wait(host: str, catalogue: Catalogue, store: Store) -> str | None:
    state, ending = store.host(host), catalogue.progress()[1]
    return (state and state.hold) or (ending if ending in BUDGETS else None)


def _queued(catalogue: Catalogue, store: Store) -> Iterator[Row]:
    reason_at = lru_cache(maxsize=10_000)(lambda host: reason_to_wait(host, catalogue, store))
    for entry in map(Entry.decode, store.pending()):
        if entry.role is Role.PAGE or (entry.role is Role.ASSET and not entry.salt):
            yield queued_row(entry, reason_at(entry.host))
