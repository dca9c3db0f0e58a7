"""URL patterns that keep giving nothing new are demoted, and then stopped.

A pattern's streak is the number of barren pages that it has given in a row. One fruitful page
ends the streak, and also that of the page that led to it: a list is as good as what it lists.
Demotion is what gives those pages their chance to come first.
"""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.policy.traps.evidence import MAX_NOTES, Finding, Notes, is_spot_check
from webcrawl.policy.traps.shapes import Address

DEMOTE_AT = 15
STOP_AT = 40
STOP_FOLDER_AT = 80  # its pages have less in common

_NOTE = "pattern "
_NEW_SHARE = 0.1  # of a page's words, below which they are a counter or a clock
_FRUITFUL_PER_EXTRA_TRY = 10  # for a pattern that feeds on itself. Any other has an end
_DEAD_END_AT = 5  # pages of a shape with nothing new, after which a link to one more is no news


class Lack(StrEnum):
    """Why a page held nothing new."""

    NOT_FOUND = "says that it was not found, in the words of other pages"
    REPEAT = "repeats another page"
    # These count only against a pattern that feeds on itself.
    SHORT_OR_ALIKE = "is nearly the same as another page"
    EMPTY_LIST = "lists nothing"
    NO_NEWS = "has no new text, image or link, apart from dates and its own URL"


class Streak(NamedTuple):
    length: int
    stops_at: int
    example: str  # and what was wrong with it


class Verdict(NamedTuple):
    stopped: bool  # or else demoted
    evidence: str


@lru_cache(maxsize=4096)
def patterns_of(page: Address, parent: Address | None) -> Mapping[str, int]:
    """The patterns that a URL falls into, each with the streak that stops it."""
    patterns, shape = {}, page.shape
    if page.arguments or shape != str(page):
        patterns[shape] = STOP_AT
    if len(page.arguments) > 1:
        patterns[f"{page.origin}{page.path_shape}?*&*"] = STOP_AT
    folder = page.path_shape.rstrip("/").rpartition("/")[0]
    if folder and not page.arguments:
        patterns.setdefault(f"{page.origin}{folder}/*", STOP_FOLDER_AT)
    grows = parent and parent.segments and page.extends(parent)
    if grows or (parent and page.varies(parent)):
        patterns[f"{page.origin}/{page.path_shape.split('/')[1]}/**"] = STOP_AT
    if grows:
        patterns[f"{page.origin}/**"] = STOP_FOLDER_AT
    return patterns


def verdict_on(page: Address, parent: Address | None, notes: Notes) -> Verdict | None:
    if not notes.names(_NOTE):
        return None
    verdicts = [
        Verdict(streak.length >= streak.stops_at, _evidence(pattern, streak))
        for pattern in patterns_of(page, parent)
        if (streak := _streak(notes, pattern)) and streak.length >= DEMOTE_AT
    ]
    if verdicts and is_spot_check(page) and not (parent and _descends(page, parent, notes)):
        return None
    return max(verdicts, default=None)


def rules_in(notes: Mapping[str, Any]) -> Iterator[str]:
    """The evidence against each pattern that a host's notes demote or stop."""
    for name, note in notes.items():
        if name.startswith(_NOTE) and (streak := Streak(*note)).length >= DEMOTE_AT:
            yield _evidence(name.removeprefix(_NOTE), streak)


def _evidence(pattern: str, streak: Streak) -> str:
    return (
        f"{streak.length} pages in a row like {pattern} held nothing new, such as {streak.example}"
    )


class Patterns:
    def __init__(self) -> None:
        self._seen: Recent[int, None] = Recent(50_000)  # digests of pages and their parts
        self._fruitful: Recent[str, int] = Recent(10_000)  # pages so far, by pattern
        self._barren: Recent[str, int] = Recent(10_000)  # pages in a row, by shape

    def learn(self, finding: Finding, notes: Notes) -> None:
        page, parent = finding.page, finding.parent
        own, lack = patterns_of(page, parent), self._lack_of(finding)
        self._barren[page.shape] = self._barren.get(page.shape, 0) + 1 if lack else 0
        if lack is None:
            for pattern in own:
                self._fruitful[pattern] = self._fruitful.get(pattern, 0) + 1
            for pattern in [*own, *(patterns_of(parent, None) if parent else ())]:
                notes.write(_NOTE + pattern, None)
            return
        is_sure = lack in (Lack.NOT_FOUND, Lack.REPEAT)
        feeds_itself = parent is not None and _descends(page, parent, notes)
        if is_sure and not (parent and page.extends(parent)):  # one bad folder condemns no other
            own = patterns_of(page, None)
        for pattern, stops_at in own.items() if is_sure or feeds_itself else ():
            earned = self._fruitful.get(pattern, 0)
            earned //= _FRUITFUL_PER_EXTRA_TRY if feeds_itself else 1
            _lengthen(notes, pattern, stops_at + earned, f"{page}, which {lack}")

    def _lack_of(self, finding: Finding) -> Lack | None:
        content = finding.content
        repeated = not self._is_new(finding, content.digest)
        title_repeated = not self._is_new(finding, content.title)
        says_nothing_new = self._says_nothing_new(finding)
        is_copy = self._is_copy(finding)
        if content.not_found is not None and not self._is_new(finding, content.not_found):
            return Lack.NOT_FOUND
        if not content.is_short and (repeated or (is_copy and title_repeated)):
            return Lack.REPEAT
        if repeated or is_copy:
            return Lack.SHORT_OR_ALIKE
        if content.lists_nothing:
            return Lack.EMPTY_LIST
        return Lack.NO_NEWS if says_nothing_new else None

    def _is_copy(self, finding: Finding) -> bool:
        """The first copy of another origin's page is new here, and may lead to pages that are."""
        if finding.original is None:
            return False
        is_local = finding.original.startswith(finding.page.origin + "/")
        return is_local or not self._is_new(finding, hash(finding.original))

    def _says_nothing_new(self, finding: Finding) -> bool:
        clauses, references = finding.content.clauses, finding.content.references
        if clauses is None or references is None:
            return False
        new_words = sum(words for clause, words in clauses.items() if self._is_new(finding, clause))
        new_references = [
            reference
            for reference, shape in references.items()
            if self._is_new(finding, reference) and self._barren.get(shape, 0) < _DEAD_END_AT
        ]
        return not new_references and new_words <= _NEW_SHARE * sum(clauses.values())

    def _is_new(self, finding: Finding, digest: int) -> bool:
        at_origin = hash((finding.page.origin, digest))
        new = at_origin not in self._seen
        self._seen[at_origin] = None
        return new


def _descends(page: Address, parent: Address, notes: Notes) -> bool:
    """Whether a page comes from one of its own kind, or from one that may be in a trap itself."""
    return bool(
        (len(parent.segments) > 1 and (page.extends(parent) or page.varies(parent)))
        or parent.shape == page.shape
        or (parent.path == page.path and parent.arguments)
        or any(_streak(notes, pattern) for pattern in patterns_of(parent, None))
    )


def _streak(notes: Notes, pattern: str) -> Streak | None:
    note = notes.read(_NOTE + pattern)
    return Streak(*note) if note else None


def _lengthen(notes: Notes, pattern: str, stops_at: int, example: str) -> None:
    streak = _streak(notes, pattern)
    if streak is None and len(names := notes.names(_NOTE)) >= MAX_NOTES:
        notes.write(min(names, key=lambda name: notes.read(name)[0]), None)
    notes.write(_NOTE + pattern, Streak(streak.length + 1 if streak else 1, stops_at, example))
