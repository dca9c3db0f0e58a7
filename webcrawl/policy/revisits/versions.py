"""Deciding whether a page's text has changed in a way that counts.

Any word counts, except in a small span that has changed on several visits in a row. That number of
visits is a word's streak. The worker that revisits a page may not hold its old text, so an outline
stands in for that, from the page's first change until it stops changing. Where no outline tells
what changed, all of the text is presumed to have changed.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import repeat
from typing import NamedTuple

from webcrawl.policy.duplicates.signature import checksum
from webcrawl.policy.revisits import outline
from webcrawl.policy.revisits.clocks import without_clocks
from webcrawl.policy.revisits.outline import Line, Word

MASKED_FROM = 3  # the streak from which a place is masked

# A masked place's streak falls by only one a visit, since an advert may come up twice.
_LONGEST_STREAK = 6
_MOST_MASKED = 80  # At most this many words are masked, and never more than half of the page.
_MOST_WORDS = 1500  # An outline keeps this many words, and prefers the lines that are changing.
_MOST_LINES = 3000
_FEW_WORDS = 3
_NEIGHBOURS = 10
_NO_LINE = Line(b"", ())


class Version(NamedTuple):
    digest: int
    changed: bool = False
    outline: str = ""


class _Comparison(NamedTuple):
    line: Line  # the new line, with its words' streaks
    counts: bool = False
    masked: int = 0  # the number of words that changed


def version_of(text: str, digest: int | None = None, outlined: str = "") -> Version:
    """Return the text's version. `digest` and `outlined` are the last version's, if any."""
    text = without_clocks(text)
    now = checksum(text.encode())
    if digest is None or (now == digest and not outlined):
        return Version(now)
    if now == digest:
        return Version(now, False, decayed(outlined))
    if text.count("\n") >= _MOST_LINES:
        return Version(now, True)
    new = list(map(outline.line_of, filter(None, text.split("\n"))))
    lines, counts, sizes = zip(*_compare(outline.decode(outlined), new), strict=True)
    is_small = sum(sizes) <= min(_MOST_MASKED, sum(len(line.words) for line in new) / 2)
    return Version(now, any(counts) or not is_small, _encode([line for line in lines if line.code]))


def decayed(outlined: str) -> str:
    """Return the outline after a visit at which nothing had changed."""
    lines = list(map(_decayed, outline.decode(outlined)))
    return outline.encode(lines) if any(map(_longest_streak, lines)) else ""


def masked(outlined: str) -> int:
    """Return how many words of the outline are masked."""
    return sum(
        word.streak >= MASKED_FROM for line in outline.decode(outlined) for word in line.words
    )


def _compare(old: list[Line], new: list[Line]) -> Iterator[_Comparison]:
    yield _Comparison(_NO_LINE, counts=len(old) != len(new) or not old)
    matcher = SequenceMatcher(None, [line.code for line in old], [line.code for line in new])
    for kind, i, end_i, j, end_j in matcher.get_opcodes():
        if kind == "equal":
            yield from (_Comparison(_decayed(line)) for line in old[i:end_i])
        elif end_i - i == end_j - j:
            yield from map(_compare_words, old[i:end_i], new[j:end_j])
        else:  # Lines have come or gone. A counter beside them should still keep its streak.
            yield _Comparison(_NO_LINE, counts=True)
            near = old[i:end_i] if end_i - i <= _NEIGHBOURS else []
            yield from (_compare_words(_most_similar(line, near), line) for line in new[j:end_j])


def _most_similar(line: Line, others: Sequence[Line]) -> Line:
    codes = set(line.codes)
    alike = (other for other in others if 2 * len(codes.intersection(other.codes)) >= len(codes))
    return next(alike, _NO_LINE)


def _compare_words(old: Line, new: Line) -> _Comparison:
    if not old.words or len(new.words) > _MOST_WORDS:
        return _Comparison(new.with_streaks(repeat(1)), counts=True)
    streaks: list[int] = []
    edits: list[tuple[int, int]] = []  # each edit's earlier streak, and its size
    for kind, i, end_i, j, end_j in SequenceMatcher(None, old.codes, new.codes).get_opcodes():
        if kind == "equal":
            streaks += map(_decayed_streak, old.words[i:end_i])
        else:
            streak = _streak_of(old, old.words[i:end_i], new.words[j:end_j])
            edits.append((streak, max(end_i - i, end_j - j)))
            streaks += [min(streak + 1, _LONGEST_STREAK)] * (end_j - j)
    least, size = min((streak for streak, _ in edits), default=0), sum(size for _, size in edits)
    # The line was replaced, and any words that stayed did so by chance.
    if len(new.words) > _FEW_WORDS and 2 * size > len(new.words):
        streaks = [min(least + 1, _LONGEST_STREAK)] * len(streaks)
    # A price that differs on every visit may well change daily. In an advert, more changes with it.
    is_repriced = all(Word(code).is_price for code in {*old.codes} ^ {*new.codes})
    return _Comparison(new.with_streaks(streaks), least < MASKED_FROM or is_repriced, size)


def _streak_of(line: Line, old: Sequence[Word], new: Sequence[Word]) -> int:
    """Return the streak of the words that were replaced.

    Added words have the streak of their whole line, and words added to a number have none.
    """
    if old and len(new) > len(old) and all(word.is_number for word in old):
        return 0
    return min(word.streak for word in old or line.words)


def _decayed_streak(word: Word) -> int:
    return word.streak - 1 if word.streak >= MASKED_FROM else 0


def _decayed(line: Line) -> Line:
    return line.with_streaks(map(_decayed_streak, line.words)) if _longest_streak(line) else line


def _longest_streak(line: Line) -> int:
    return max((word.streak for word in line.words), default=0)


def _encode(lines: list[Line]) -> str:
    """Encode an outline, keeping the words of the lines with the longest streaks.

    Among lines with equal streaks, the shortest keep theirs.
    """
    urgency = [(-_longest_streak(line), len(line.words)) for line in lines]
    room, kept = _MOST_WORDS, list(lines)
    for place in sorted(range(len(lines)), key=urgency.__getitem__):
        if (room := room - len(lines[place].words)) < 0:
            kept[place] = Line(lines[place].code, ())
    return outline.encode(kept)
