"""The pages that came, changed or went."""

import difflib
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter

from webcrawl.outcomes import Change
from webcrawl.repository.catalogue import Catalogue, Row

_EVENTS = """
    SELECT id, key, url, change, fetched_at, status, outcome, title FROM visits
    WHERE role = 'page' AND change != 'unchanged' AND (fetched_at >= ? OR run = ?)
    ORDER BY key, fetched_at
"""
_BEFORE = """
    SELECT title, text FROM visits WHERE key = ? AND fetched_at < ?
    AND outcome IN ('stored', 'duplicate') ORDER BY fetched_at DESC LIMIT 1
"""


def changes(catalogue: Catalogue, since: str | None, *, with_diffs: bool) -> Iterator[Row]:
    """One row for a page, with the sum of its changes since then, or else in the latest run."""
    run, _, started = catalogue.latest_run()
    window = (since, None) if since else (started, run)
    for _, visits in groupby(catalogue.select(_EVENTS, *window), itemgetter("key")):
        first, *later = visits
        last = later[-1] if later else first
        change = _in_sum(first["change"], last["change"])
        row = {"change": change, **{n: last[n] for n in ("url", "fetched_at", "status", "title")}}
        if with_diffs:
            row["diff"] = _diff(catalogue, first, last) if change == Change.CHANGED else None
        yield row


def _in_sum(first: str, last: str) -> str:
    if last == Change.GONE:
        return last
    return first if first == Change.NEW else Change.CHANGED.value


def _diff(catalogue: Catalogue, first: Row, last: Row) -> str | None:
    """None if another worker's directory holds the old version."""
    old = next(catalogue.select(_BEFORE, first["key"], first["fetched_at"]), None)
    new = next(catalogue.select("SELECT title, text FROM visits WHERE id = ?", last["id"]))
    if old is None:
        return None
    lines = difflib.unified_diff(_lines(old), _lines(new), lineterm="", n=1)
    return "\n".join(islice(lines, 2, None))  # after the names of the files


def _lines(version: Row) -> list[str]:
    return [
        line for part in ("title", "text") if version[part] for line in version[part].split("\n")
    ]
