"""Whether a page's text has changed in a way that counts.

Any word counts, except in a small span that has changed on several visits in a row. The worker that
revisits a page may not hold its old text, so an outline stands in for that, from the page's first
change until it is still again. Where no outline tells what changed, all of it is presumed to have.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import repeat
from typing import NamedTuple

from webcrawl.policy.duplicates.signature import checksum
from webcrawl.policy.revisits import outline
from webcrawl.policy.revisits.clocks import without_clocks
from webcrawl.policy.revisits.outline import Line, Word

RESTLESS = 3  # the heat from which a place is masked

_HOTTEST = 6  # a masked place cools by one a visit, since an advert may come up twice
_MOST_MASKED = 80  # words, and never more than half of the page
_MOST_WORDS = 1500  # in an outline. The lines beyond that keep none, unless they are changing
_MOST_LINES = 3000
_FEW_WORDS = 3
_NEIGHBOURS = 10


class Version(NamedTuple):
    digest: int
    changed: bool = False
    outline: str = ""


class _Comparison(NamedTuple):
    line: Line  # the new one, with its heat
    counts: bool = False
    masked: int = 0  # words


def version_of(text: str, digest: int | None = None, outlined: str = "") -> Version:
    """`digest` and `outlined` are those of the last edition, if there was one."""
    text = without_clocks(text)
    now = checksum(text.encode())
    if digest is None or (now == digest and not outlined):
        return Version(now)
    if now == digest:
        return Version(now, False, cooled(outlined))
    if text.count("\n") >= _MOST_LINES:
        return Version(now, True)
    new = list(map(outline.line_of, filter(None, text.split("\n"))))
    lines, counts, sizes = zip(*_compare(outline.decode(outlined), new), strict=True)
    is_small = sum(sizes) <= min(_MOST_MASKED, sum(len(line.words) for line in new) / 2)
    return Version(now, any(counts) or not is_small, _encode([line for line in lines if line.code]))


def cooled(outlined: str) -> str:
    """The outline after a visit at which nothing had changed."""
    lines = list(map(_cooled, outline.decode(outlined)))
    return outline.encode(lines) if any(map(_is_warm, lines)) else ""


def masked(outlined: str) -> int:
    """How many of its words are in places that are restless."""
    return sum(word.heat >= RESTLESS for line in outline.decode(outlined) for word in line.words)


def _compare(old: list[Line], new: list[Line]) -> Iterator[_Comparison]:
    nothing = Line(b"", ())
    yield _Comparison(nothing, counts=len(old) != len(new) or not old)
    matcher = SequenceMatcher(None, [line.code for line in old], [line.code for line in new])
    for kind, i, end_i, j, end_j in matcher.get_opcodes():
        if kind == "equal":
            yield from (_Comparison(_cooled(line)) for line in old[i:end_i])
        elif end_i - i == end_j - j:
            yield from map(_compare_words, old[i:end_i], new[j:end_j])
        else:  # lines have come or gone. A counter beside them should still keep its heat
            yield _Comparison(nothing, counts=True)
            near = old[i:end_i] if end_i - i <= _NEIGHBOURS else []
            yield from (_compare_words(_likest(line, near), line) for line in new[j:end_j])


def _likest(line: Line, others: Sequence[Line]) -> Line:
    codes = set(line.codes)
    alike = (other for other in others if 2 * len(codes.intersection(other.codes)) >= len(codes))
    return next(alike, Line(b"", ()))


def _compare_words(old: Line, new: Line) -> _Comparison:
    if not old.words or len(new.words) > _MOST_WORDS:
        return _Comparison(new.heated(repeat(1)), counts=True)
    heats: list[int] = []
    edits: list[tuple[int, int]] = []  # the heat that each found, and its size
    for kind, i, end_i, j, end_j in SequenceMatcher(None, old.codes, new.codes).get_opcodes():
        if kind == "equal":
            heats += map(_cooler, old.words[i:end_i])
        else:
            heat = _heat_of(old, old.words[i:end_i], new.words[j:end_j])
            edits.append((heat, max(end_i - i, end_j - j)))
            heats += [min(heat + 1, _HOTTEST)] * (end_j - j)
    least, size = min((heat for heat, _ in edits), default=0), sum(size for _, size in edits)
    if len(new.words) > _FEW_WORDS and 2 * size > len(new.words):  # what stayed did so by chance
        heats = [min(least + 1, _HOTTEST)] * len(heats)
    # A price that differs on every visit may well change daily. In an advert, more changes with it.
    is_repriced = all(Word(code).is_price for code in {*old.codes} ^ {*new.codes})
    return _Comparison(new.heated(heats), least < RESTLESS or is_repriced, size)


def _heat_of(line: Line, old: Sequence[Word], new: Sequence[Word]) -> int:
    """Words that are added have the heat of their whole line. A counter gains none."""
    if old and len(new) > len(old) and all(word.is_number for word in old):
        return 0
    return min(word.heat for word in old or line.words)


def _cooler(word: Word) -> int:
    return word.heat - 1 if word.heat >= RESTLESS else 0


def _cooled(line: Line) -> Line:
    return line.heated(map(_cooler, line.words)) if _is_warm(line) else line


def _is_warm(line: Line) -> bool:
    return any(word.heat for word in line.words)


def _encode(lines: list[Line]) -> str:
    """The hottest lines keep their words, and among equals the shortest."""

    def urgency(place: int) -> tuple[int, int]:
        return -max((word.heat for word in lines[place].words), default=0), len(lines[place].words)

    room, kept = _MOST_WORDS, list(lines)
    for place in sorted(range(len(lines)), key=urgency):
        if (room := room - len(lines[place].words)) < 0:
            kept[place] = Line(lines[place].code, ())
    return outline.encode(kept)
