"""URL patterns that keep giving nothing new are demoted, and then stopped.

A pattern's streak is the number of barren pages that it has given in a row. One fruitful page
ends the streak, and also that of the page that led to it: a list is as good as what it lists.
Demotion is what gives those pages their chance to come first.
"""

from enum import Enum, auto
from typing import NamedTuple

from webcrawl.recent import Recent
from webcrawl.traps.evidence import MAX_NOTES, Finding, Notes
from webcrawl.traps.shapes import Address

DEMOTE_AT = 15
STOP_AT = 40
STOP_FOLDER_AT = 80  # its pages have less in common

_NOTE = "pattern "
_NEW_SHARE = 0.1  # of a page's words, below which they are a counter or a clock
_FRUITFUL_PER_EXTRA_TRY = 10


class Yield(Enum):
    FRUITFUL = auto()
    THIN = auto()  # barren, if it comes from a pattern that feeds on itself
    BARREN = auto()


class Streak(NamedTuple):
    length: int
    stops_at: int
    example: str


class Verdict(NamedTuple):
    stopped: bool  # or else demoted
    evidence: str


def patterns_of(page: Address, parent: Address | None) -> dict[str, int]:
    """The patterns that a URL falls into, each with the streak that stops it."""
    patterns, shape = {}, page.shape
    if page.arguments or shape != str(page):
        patterns[shape] = STOP_AT
    if len(page.arguments) > 1:
        patterns[f"{page.origin}{page.path_shape}?*&*"] = STOP_AT
    folder = page.path_shape.rstrip("/").rpartition("/")[0]
    if folder and not page.arguments:
        patterns.setdefault(f"{page.origin}{folder}/*", STOP_FOLDER_AT)
    if parent and parent.path.strip("/") and page.extends(parent):
        patterns[f"{page.origin}/{page.path_shape.split('/')[1]}/**"] = STOP_AT
    return patterns


def verdict_on(page: Address, parent: Address | None, notes: Notes) -> Verdict | None:
    if not notes.names(_NOTE):
        return None
    verdicts = [
        Verdict(
            streak.length >= streak.stops_at,
            f"{streak.length} pages in a row like {pattern} held nothing new, "
            f"such as {streak.example}",
        )
        for pattern in patterns_of(page, parent)
        if (streak := _streak(notes, pattern)) and streak.length >= DEMOTE_AT
    ]
    return max(verdicts, default=None)


class Patterns:
    def __init__(self) -> None:
        self._seen: Recent[int, None] = Recent(100_000)  # digests of pages and their parts
        self._fruitful: Recent[str, int] = Recent(10_000)

    def learn(self, finding: Finding, notes: Notes) -> None:
        page, parent = finding.page, finding.parent
        own = patterns_of(page, parent)
        parents = patterns_of(parent, None) if parent and parent.origin == page.origin else {}
        worth = self._yield_of(finding)
        if worth is Yield.FRUITFUL:
            for pattern in own:
                self._fruitful[pattern] = self._fruitful.get(pattern, 0) + 1
            for pattern in own | parents:
                notes.write(_NOTE + pattern, None)
        elif worth is Yield.BARREN or _feeds_itself(finding, own, parents, notes):
            for pattern, stops_at in own.items():
                earned = self._fruitful.get(pattern, 0) // _FRUITFUL_PER_EXTRA_TRY
                _lengthen(notes, pattern, stops_at + earned, str(page))

    def _yield_of(self, finding: Finding) -> Yield:
        gist = finding.gist
        repeated = not self._is_new(finding, gist.digest)
        title_repeated = not self._is_new(finding, gist.title)
        says_nothing_new = self._says_nothing_new(finding)
        if gist.not_found or (
            not gist.is_short and (repeated or (finding.original and title_repeated))
        ):
            return Yield.BARREN
        if repeated or finding.original or gist.lists_nothing or says_nothing_new:
            return Yield.THIN
        return Yield.FRUITFUL

    def _says_nothing_new(self, finding: Finding) -> bool:
        clauses, references = finding.gist.clauses, finding.gist.references
        if clauses is None:
            return False
        new_words = sum(words for clause, words in clauses.items() if self._is_new(finding, clause))
        new_references = sum(self._is_new(finding, reference) for reference in references)
        return not new_references and new_words <= _NEW_SHARE * sum(clauses.values())

    def _is_new(self, finding: Finding, digest: int) -> bool:
        at_origin = hash((finding.page.origin, digest))
        new = at_origin not in self._seen
        self._seen[at_origin] = None
        return new


def _feeds_itself(
    finding: Finding, own: dict[str, int], parents: dict[str, int], notes: Notes
) -> bool:
    page, parent = finding.page, finding.parent
    if parent is None:
        return False
    grows = any(pattern.endswith("/**") for pattern in own) and parent.path.strip("/").count("/")
    related = parent.shape == page.shape or (parent.path == page.path and parent.arguments)
    return bool(grows or related or any(_streak(notes, pattern) for pattern in parents))


def _streak(notes: Notes, pattern: str) -> Streak | None:
    note = notes.read(_NOTE + pattern)
    return Streak(*note) if note else None


def _lengthen(notes: Notes, pattern: str, stops_at: int, example: str) -> None:
    streak = _streak(notes, pattern)
    if streak is None and len(names := notes.names(_NOTE)) >= MAX_NOTES:
        notes.write(min(names, key=lambda name: notes.read(name)[0]), None)
    notes.write(_NOTE + pattern, Streak(streak.length + 1 if streak else 1, stops_at, example))
