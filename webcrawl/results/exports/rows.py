"""A job's URLs as rows, and the JSON Lines and CSV formats."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from webcrawl.core.outcomes import Outcome, Role
from webcrawl.frontier.contract import Store
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.page import FIELDS, exported
from webcrawl.results import tables
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import write_json_lines
from webcrawl.results.status import BUDGETS


def write_jsonl(selection: Selection, path: Path | None) -> int:
    return write_json_lines(table_of(selection)[1], path)


def write_csv(selection: Selection, path: Path | None) -> int:
    return tables.write([tables.Section(*table_of(selection))], "csv", path)


def table_of(selection: Selection) -> tuple[tuple[str, ...], Iterator[Row]]:
    """Return the chosen columns, and the rows with those."""
    names, rows = selection.columns(FIELDS, ["markdown"]), selection.rows()
    if names == FIELDS:
        return names, map(exported, rows)
    if "markdown" in names:
        from webcrawl.results.exports.markdown import with_markdown  # It is slow to import.

        rows = with_markdown(rows, selection.job, selection.catalogue)
    decoded = (row | exported(row) for row in rows)
    return names, ({name: row.get(name) for name in names} for row in decoded)


def every_url(catalogue: Catalogue, store: Store | None) -> Iterator[Row]:
    """Yield one state for each URL that was fetched or refused, or is queued in the `store`."""
    requeued = set()  # These were refused once, and have been queued since.
    for row in _queued(catalogue, store) if store else ():
        state = catalogue.state(row["key"])
        if state is None or state["visit"] is None or state["outcome"] == Outcome.REFUSED:
            if state:
                requeued.add(row["key"])
            yield row
    yield from (row for row in catalogue.pages(assets=True) if row["key"] not in requeued)


def queued_row(entry: Entry, reason: str | None) -> Row:
    known = {"key": entry.key, "url": entry.url, "depth": entry.depth, "parent": entry.parent}
    return known | {"outcome": Outcome.QUEUED.value, "reason": reason}


def reason_to_wait(host: str, catalogue: Catalogue, store: Store) -> str | None:
    state, ending = store.host(host), catalogue.progress()[1]
    return (state and state.hold) or (ending if ending in BUDGETS else None)


def _queued(catalogue: Catalogue, store: Store) -> Iterator[Row]:
    reason_at = lru_cache(maxsize=10_000)(lambda host: reason_to_wait(host, catalogue, store))
    for entry in map(Entry.decode, store.pending()):
        is_listed = entry.role is Role.PAGE or (entry.role is Role.ASSET and not entry.salt)
        if is_listed and not entry.retries:  # A retry's URL has a visit, or is queued beside it.
            yield queued_row(entry, reason_at(entry.host))
