"""The pages that came, changed or went."""

import sys
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq, itemgetter

from webcrawl.core.outcomes import Change
from webcrawl.repository.catalogue import Catalogue, Row

_SHOWN = ("url", "fetched_at", "status", "outcome", "location", "title")
_CONTEXT = 80  # characters
_EVENTS = """
    SELECT id, key, url, change, fetched_at, status, outcome, location, title FROM visits
    WHERE role = 'page' AND change != 'unchanged' AND (fetched_at >= ? OR run = ?)
    ORDER BY key, fetched_at
"""
_BEFORE = """
    SELECT title, text FROM visits WHERE key = ? AND role = 'page' AND fetched_at < ?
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
        is_compared = change == Change.CHANGED and (with_diffs or later)
        versions = _versions(catalogue, first, last) if is_compared else None
        if later and versions and versions[0] == versions[1] and versions[0]:
            continue  # it is as it was
        row = {"change": change, **{name: last[name] for name in _SHOWN}}
        yield row | {"diff": versions and diff(*versions)} if with_diffs else row


def _in_sum(first: str, last: str) -> str:
    if last == Change.GONE:
        return last
    return first if first == Change.NEW else Change.CHANGED.value


def _versions(catalogue: Catalogue, first: Row, last: Row) -> tuple[list[str], list[str]] | None:
    """None if another worker's directory holds the old one."""
    old = next(catalogue.select(_BEFORE, first["key"], first["fetched_at"]), None)
    return (lines_of(old), lines_of(catalogue.visit(last["id"]))) if old else None


def diff(old: list[str], new: list[str], most: int = sys.maxsize) -> str:
    """The lines that differ. Of a long one that was edited, only the part around the edit.

    Its time is quadratic, so only the `most` lines from the first difference are compared.
    """
    same, lines = _in_common(old, new), []
    is_cut = max(len(old), len(new)) - same > most and old[same + most :] != new[same + most :]
    old, new = old[same : same + most], new[same : same + most]
    for kind, i, end_i, j, end_j in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            before, after = old[i:end_i], new[j:end_j]
            before, after = (
                _focused(*before, *after) if end_i - i == end_j - j == 1 else (before, after)
            )
            lines += [
                f"@@ line {same + j + 1}",
                *(f"-{one}" for one in before),
                *(f"+{one}" for one in after),
            ]
    return "\n".join([*lines, *["@@ and the rest was not compared"] * is_cut])


def _focused(old: str, new: str) -> tuple[list[str], list[str]]:
    start = max(_in_common(old, new) - _CONTEXT, 0)
    end = max(_in_common(old[start:][::-1], new[start:][::-1]) - _CONTEXT, 0)
    one, other = ("…" * bool(start) + t[start : len(t) - end] + "…" * bool(end) for t in (old, new))
    return [one], [other]


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def lines_of(version: Row) -> list[str]:
    return [
        line for part in ("title", "text") if version[part] for line in version[part].split("\n")
    ]
