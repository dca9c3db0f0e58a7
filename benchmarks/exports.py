"""A comparison of the exports of two crawls of the same site, field by field.

Two crawls get their responses in different orders. `EXCUSES` lists all that this may change, each
with the condition under which it is excused. Any other difference is reported.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self

from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.urls.canonical import canonical_key

EXCUSES = {
    "time": "`fetched_at`, if both rows have one",
    "spelling": "a URL that was first found in another spelling of the same canonical key",
    "parent": "`parent`, if both crawls saw each of the two parents lead to the URL",
    "depth": "`depth`, if each row's is its parent's plus one, or the same after a redirect",
    "original": "`outcome`, `duplicate_of` and `reason`, if both crawls have the same set of "
    "duplicates and chose different members as its original",
    "overlap": "the same three, if a page resembles pages of two sets: each page that is a "
    "duplicate in one crawl, or else its original, must be a duplicate in the other",
}
_URL_FIELDS = ("url", "parent", "duplicate_of")
_DUPLICATE_FIELDS = ("outcome", "duplicate_of", "reason")
_DUPLICATE_REASONS = ("exact_copy", "near_duplicate")
_ABSENT = "(absent)"

Row = dict[str, Any]


class Difference(NamedTuple):
    key: str
    field: str
    ours: Any
    theirs: Any
    excuse: str | None  # This is a key of EXCUSES, or None for a real difference.


class Export:
    """The rows of `webcrawl export --all`, and the pairs of a page and a URL that it leads to."""

    def __init__(self, rows: Iterable[Row], links: Iterable[tuple[str, str]]) -> None:
        self.links = {(canonical_key(source), canonical_key(url)) for source, url in links}
        self.rows: dict[str, Row] = {}
        self.members: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            if (key := canonical_key(row["url"])) in self.rows:
                raise ValueError(f"An export has two rows for {key}.")
            self.rows[key] = row
            self.members[self.original(key)].add(key)

    @classmethod
    def load(cls, path: Path, job: Path) -> Self:
        """Read an export. It does not hold the links, so those come from the job's catalogue."""
        sql = """
            SELECT source, url FROM links UNION SELECT sitemap, url FROM listings
            UNION SELECT url, location FROM visits WHERE location IS NOT NULL
        """
        with path.open() as lines, closing(Catalogue(Job(job).catalogue_path)) as catalogue:
            return cls(map(json.loads, lines), catalogue.tuples(sql))

    def original(self, key: str) -> str:
        return canonical_key(self.rows[key]["duplicate_of"] or key)

    def outcome(self, key: str) -> str | None:
        return self.rows[key]["outcome"] if key in self.rows else None

    def depth_follows_parent(self, key: str) -> bool:
        row = self.rows[key]
        parent = row["parent"] and self.rows.get(canonical_key(row["parent"]))
        return bool(parent) and row["depth"] == parent["depth"] + (parent["outcome"] != "redirect")


def differences(ours: Export, theirs: Export) -> Iterator[Difference]:
    """Yield every difference between two exports, each with its excuse if it has one."""
    for key in sorted(ours.rows.keys() | theirs.rows.keys()):
        one, other = ours.rows.get(key), theirs.rows.get(key)
        if one is None or other is None:
            outcomes = ours.outcome(key) or _ABSENT, theirs.outcome(key) or _ABSENT
            yield Difference(key, "row", *outcomes, None)
            continue
        for field in one | other:
            values = one.get(field, _ABSENT), other.get(field, _ABSENT)
            if values[0] != values[1]:
                excuse = None if _ABSENT in values else _excuse(key, field, ours, theirs)
                yield Difference(key, field, *values, excuse)


def _excuse(key: str, field: str, ours: Export, theirs: Export) -> str | None:
    values = ours.rows[key][field], theirs.rows[key][field]
    if field in _URL_FIELDS and all(values) and len(set(map(canonical_key, values))) == 1:
        return "spelling"
    if field == "fetched_at" and all(values):
        return "time"
    if field == "parent" and all(values):
        links = {(canonical_key(parent), key) for parent in values}
        return "parent" if links <= ours.links and links <= theirs.links else None
    if field == "depth" and ours.depth_follows_parent(key) and theirs.depth_follows_parent(key):
        return "depth"
    if field in _DUPLICATE_FIELDS:
        return _excuse_of_duplicate(key, ours, theirs)
    return None


def _excuse_of_duplicate(key: str, ours: Export, theirs: Export) -> str | None:
    if ours.original(key) == theirs.original(key):
        return None
    for row in (ours.rows[key], theirs.rows[key]):
        is_duplicate = row["outcome"] == "duplicate" and row["reason"] in _DUPLICATE_REASONS
        is_original = row["outcome"] == "stored" and not row["duplicate_of"]
        if not (is_duplicate or is_original):
            return None
    if ours.members[ours.original(key)] == theirs.members[theirs.original(key)]:
        return "original"
    # A page is compared with originals only. Two pages that are both originals in one crawl were
    # therefore compared there, and the other crawl may not pair them.
    for one, other in ((ours, theirs), (theirs, ours)):
        pair = {key, one.original(key)}
        if len(pair) == 2 and "duplicate" not in map(other.outcome, pair):
            return None
    return "overlap"
