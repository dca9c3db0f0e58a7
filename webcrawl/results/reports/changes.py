"""The report on the pages that are new, changed or gone."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq, itemgetter

from webcrawl.core.outcomes import Change
from webcrawl.core.terminal import counted
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.results.query import Query

_SHOWN = ("url", "fetched_at", "status", "outcome", "location", "title")
_CONTEXT = 80  # This many characters are shown on each side of an edit.
_EVENTS = """
    SELECT id, key, url, change, fetched_at, status, outcome, location, title FROM visits
    WHERE role = 'page' AND change != 'unchanged' AND (fetched_at >= ? OR run = ?)
    ORDER BY key, fetched_at
"""
_BEFORE = """
    SELECT title, text FROM visits WHERE key = ? AND role = 'page' AND fetched_at < ?
    AND outcome IN ('stored', 'duplicate') ORDER BY fetched_at DESC LIMIT 1
"""


def report(query: Query, since: str | None, diff: bool) -> None:
    counts = Counter(dict.fromkeys((Change.NEW, Change.CHANGED, Change.GONE), 0))

    def rows() -> Iterator[Row]:
        for row in _changes(query.catalogue, since, with_diffs=diff):
            counts[row["change"]] += 1
            yield row

    columns = ("change", "fetched_at", "status", "outcome", "url", "title")
    query.write(columns, rows(), block="diff" if diff else "")
    run = query.catalogue.latest_run()[0]
    period = f"Since {since[:19]}Z" if since else f"In run {run}"
    query.say(f"{period}: {', '.join(f'{n:,} {change}' for change, n in counts.items())}.")
    if unknown := query.catalogue.findings(run).get("unknown"):
        query.say(f"warning: {counted(unknown, 'revisit')} of the latest run had no verdict.")
    query.warn_if_incomplete("the latest run is incomplete, so more may have changed.")


def _changes(catalogue: Catalogue, since: str | None, *, with_diffs: bool) -> Iterator[Row]:
    """Yield one row for each page, with its net change since a time, or else in the latest run."""
    run, _, started = catalogue.latest_run()
    window = (since, None) if since else (started, run)
    for _, visits in groupby(catalogue.select(_EVENTS, *window), itemgetter("key")):
        first, *later = visits
        last = later[-1] if later else first
        change = _net_change(first["change"], last["change"])
        is_compared = change == Change.CHANGED and (with_diffs or later)
        versions = _versions(catalogue, first, last) if is_compared else None
        if later and versions and versions[0] == versions[1] and versions[0]:
            continue  # The page changed, and then changed back.
        row = {"change": change, **{name: last[name] for name in _SHOWN}}
        yield row | {"diff": versions and diff_of(*versions)} if with_diffs else row


def _net_change(first: str, last: str) -> str:
    if last == Change.GONE:
        return last
    return first if first == Change.NEW else Change.CHANGED.value


def _versions(catalogue: Catalogue, first: Row, last: Row) -> tuple[list[str], list[str]] | None:
    """Return the old and the new lines, or None if another worker's directory has the old ones."""
    old = next(catalogue.select(_BEFORE, first["key"], first["fetched_at"]), None)
    return (lines_of(old), lines_of(catalogue.visit(last["id"]))) if old else None


def diff_of(old: list[str], new: list[str], most: int = sys.maxsize) -> str:
    """Return the lines that differ. A long line that was edited is cut down to the edit.

    The time is quadratic, so at most `most` lines from the first difference on are compared.
    """
    same, lines = _common_prefix(old, new), []
    is_cut = max(len(old), len(new)) - same > most and old[same + most :] != new[same + most :]
    old, new = old[same : same + most], new[same : same + most]
    for kind, i, end_i, j, end_j in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            before, after = old[i:end_i], new[j:end_j]
            if len(before) == len(after) == 1:
                before, after = _around_edit(before[0], after[0])
            lines.append(f"@@ line {same + j + 1}")
            lines += [f"-{line}" for line in before] + [f"+{line}" for line in after]
    return "\n".join([*lines, *["@@ and the rest was not compared"] * is_cut])


def _around_edit(old: str, new: str) -> tuple[list[str], list[str]]:
    start = max(_common_prefix(old, new) - _CONTEXT, 0)
    end = max(_common_prefix(old[start:][::-1], new[start:][::-1]) - _CONTEXT, 0)
    one, other = ("…" * bool(start) + t[start : len(t) - end] + "…" * bool(end) for t in (old, new))
    return [one], [other]


def _common_prefix(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def lines_of(version: Row) -> list[str]:
    parts = filter(None, (version["title"], version["text"]))
    return [line for part in parts for line in part.split("\n")]
