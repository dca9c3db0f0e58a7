"""URL patterns that keep giving nothing new are demoted, and then stopped.

A pattern's streak is the number of pages in a row that held nothing new. One productive page ends
the streak, and also that of the page that led to it, since a list is as good as what it lists.
Demotion gives those pages their chance to come first. A pattern is recursive if its pages are found
on pages of its own kind.

A stopped pattern is still sampled. If a sample is productive, the rule is withdrawn, and the URLs
that it refused are queued again.
"""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.policy.duplicates.marks import have_own_passages
from webcrawl.policy.duplicates.signature import Signature
from webcrawl.policy.traps.evidence import MAX_RULES, Finding, HostState, is_alike, is_spot_check
from webcrawl.policy.traps.shapes import Address, is_file_name

DEMOTE_AT = 15
STOP_AT = 40
STOP_FOLDER_AT = 80  # The limit is higher because a folder's pages have less in common.

_SAMPLES = 10  # A stopped pattern that feeds on itself gets this many. Any other has an end.

STATE_KEY = "pattern "
_NEW_SHARE = 0.1  # New words below this share of a page are taken for a counter or a clock.
_PRODUCTIVE_PER_EXTRA_TRY = 10  # This applies to a recursive pattern. Any other has an end.
# After this many pages of a shape with nothing new, a link to one more is not new either.
_DEAD_END_AT = 5


class Lack(StrEnum):
    """Why a page held nothing new."""

    NOT_FOUND = "says that it was not found, in the words of other pages"
    REPEAT = "repeats another page"
    # These count only against a recursive pattern.
    SHORT_OR_ALIKE = "is nearly the same as another page"
    EMPTY_LIST = "lists nothing"
    NO_NEWS = "has no new text, figure, image or link, apart from dates and its own URL"


class Streak(NamedTuple):
    length: int
    stops_at: int
    example: str  # a page, and what was wrong with it


class Verdict(NamedTuple):
    stopped: bool  # If false, the pattern is only demoted.
    evidence: str


@lru_cache(maxsize=4096)
def patterns_of(page: Address, parent: Address | None) -> Mapping[str, int]:
    """Return the patterns that a URL falls into, each with the streak that stops it."""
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


def verdict_on(page: Address, parent: Address | None, state: HostState) -> Verdict | None:
    if not (streaks := _long_streaks(page, parent, state)):
        return None
    if is_spot_check(page) and not (parent and _descends(page, parent, state)):
        return None
    extra = _SAMPLES if is_spot_check(page) or is_file_name(str(page)) else 0
    return max(
        Verdict(streak.length >= streak.stops_at + extra, _evidence(pattern, streak))
        for pattern, streak in streaks.items()
    )


def is_withdrawn(page: Address, parent: Address | None, state: HostState) -> bool:
    """Return whether no rule stops a URL any longer."""
    return all(s.length < s.stops_at for s in _long_streaks(page, parent, state).values())


def _long_streaks(page: Address, parent: Address | None, state: HostState) -> dict[str, Streak]:
    patterns = patterns_of(page, parent) if state.names(STATE_KEY) else ()
    streaks = ((pattern, _streak(state, pattern)) for pattern in patterns)
    return {pattern: streak for pattern, streak in streaks if streak and streak.length >= DEMOTE_AT}


def rules_in(state: Mapping[str, Any]) -> Iterator[str]:
    """Yield the evidence against each pattern that a host's state demotes or stops."""
    for name, stored in state.items():
        if name.startswith(STATE_KEY) and (streak := Streak(*stored)).length >= DEMOTE_AT:
            yield _evidence(name.removeprefix(STATE_KEY), streak)


def _evidence(pattern: str, streak: Streak) -> str:
    length, _, example = streak
    return f"{length} pages in a row like {pattern} held nothing new, such as {example}"


class Patterns:
    def __init__(self) -> None:
        self._seen: Recent[int, None] = Recent(50_000)  # digests of pages and their parts
        self._productive: Recent[str, int] = Recent(10_000)  # each pattern's productive pages
        self._unproductive: Recent[str, int] = Recent(10_000)  # each shape's streak
        self._latest: Recent[str, Signature | None] = Recent(2000)  # each shape's last page
        # This maps each page that held nothing new to its parent.
        self._lacking: Recent[Address, Address | None] = Recent(10_000)

    def learn(self, finding: Finding, state: HostState) -> None:
        page, parent = finding.page, finding.parent
        own, lack = patterns_of(page, parent), self._lack_of(finding)
        if lack is None:
            self.credit(page, parent, state)
            return
        self._unproductive[page.shape] = self._unproductive.get(page.shape, 0) + 1
        self._lacking[page] = parent
        is_sure = lack in (Lack.NOT_FOUND, Lack.REPEAT)
        is_recursive = parent is not None and _descends(page, parent, state)
        # One bad folder must not count against the others.
        if is_sure and not (parent and page.extends(parent)):
            own = patterns_of(page, None)
        for pattern, stops_at in own.items() if is_sure or is_recursive else ():
            earned = self._productive.get(pattern, 0)
            earned //= _PRODUCTIVE_PER_EXTRA_TRY if is_recursive else 1
            _lengthen(state, pattern, stops_at + earned, f"{page}, which {lack}")

    def credit(self, page: Address, parent: Address | None, state: HostState) -> None:
        """End the streaks of a productive page, and of the pages that have led to it."""
        own = patterns_of(page, parent)
        self._unproductive[page.shape] = 0
        for pattern in own:
            self._productive[pattern] = self._productive.get(pattern, 0) + 1
        ended = {*own, *(patterns_of(parent, None) if parent else ())}
        while parent and parent in self._lacking:
            page, parent = parent, self._lacking.pop(parent)
            ended.update(patterns_of(page, parent))
        for pattern in ended:
            state.write(STATE_KEY + pattern, None)

    def _lack_of(self, finding: Finding) -> Lack | None:
        content = finding.content
        repeated = not self._is_new(finding, content.digest)
        title_repeated = not self._is_new(finding, content.title)
        says_nothing_new = self._says_nothing_new(finding)
        is_copy, only_echoes = self._is_copy(finding), self._only_echoes_its_url(finding)
        if content.not_found is not None and not self._is_new(finding, content.not_found):
            return Lack.NOT_FOUND
        if not content.is_short and (repeated or (is_copy and title_repeated)):
            return Lack.REPEAT
        if repeated or is_copy or only_echoes:
            return Lack.SHORT_OR_ALIKE
        if content.lists_nothing:
            return Lack.EMPTY_LIST
        return Lack.NO_NEWS if says_nothing_new else None

    def _is_copy(self, finding: Finding) -> bool:
        """Return whether a page is a duplicate that counts against its pattern.

        The first copy of another origin's page is new here, and may lead to pages that are new too.
        """
        if finding.original is None:
            return False
        is_local = finding.original.startswith(finding.page.origin + "/")
        return is_local or not self._is_new(finding, hash(finding.original))

    def _only_echoes_its_url(self, finding: Finding) -> bool:
        """Return whether a page is like the last of its shape, but for what its URL says."""
        shape, ours = finding.page.shape, finding.signature
        last, self._latest[shape] = self._latest.get(shape), ours
        if self._is_new(finding, finding.content.facts) or not (last and ours):
            return False
        return is_alike(last, ours) and not have_own_passages(last.passages, ours.passages)

    def _says_nothing_new(self, finding: Finding) -> bool:
        clauses, references = finding.content.clauses, finding.content.references
        if clauses is None or references is None:
            return False
        new_words = sum(words for clause, words in clauses.items() if self._is_new(finding, clause))
        shapes = [shape for digest, shape in references.items() if self._is_new(finding, digest)]
        leads_on = any(self._unproductive.get(shape, 0) < _DEAD_END_AT for shape in shapes)
        has_news = (figures := finding.content.figures) and self._is_new(finding, figures)
        return not (leads_on or has_news) and new_words <= _NEW_SHARE * sum(clauses.values())

    def _is_new(self, finding: Finding, digest: int) -> bool:
        at_origin = hash((finding.page.origin, digest))
        new = at_origin not in self._seen
        self._seen[at_origin] = None
        return new


def _descends(page: Address, parent: Address, state: HostState) -> bool:
    """Return whether a page comes from one of its own kind, or one that may be in a trap."""
    return bool(
        (len(parent.segments) > 1 and (page.extends(parent) or page.varies(parent)))
        or parent.shape == page.shape
        or (parent.path == page.path and parent.arguments)
        or any(_streak(state, pattern) for pattern in patterns_of(parent, None))
    )


def _streak(state: HostState, pattern: str) -> Streak | None:
    stored = state.read(STATE_KEY + pattern)
    return Streak(*stored) if stored else None


def _lengthen(state: HostState, pattern: str, stops_at: int, example: str) -> None:
    streak = _streak(state, pattern)
    if streak is None and len(names := state.names(STATE_KEY)) >= MAX_RULES:
        state.write(min(names, key=lambda name: state.read(name)[0]), None)
    state.write(STATE_KEY + pattern, Streak(streak.length + 1 if streak else 1, stops_at, example))
