"""What tells two pages apart, however much text they share.

A page's *marks* are its headlines, its media, and its figures and identifiers. Its *passages* are
its lines. Two pages differ only if each has something that the other lacks. So a copy with a
passage cut or added, or a print view without pictures, is still a duplicate.
"""

from collections.abc import Iterable, Sequence
from struct import Struct
from typing import NamedTuple

import xxhash

HEADLINE, MEDIUM, NUMBER, CODE = range(4)  # These are kinds of marks. Words of each length follow.

_MARK = 4  # A mark is a byte for its kind, and three for its hash.
_MOST_OF_A_KIND = 128
_WORD = 4  # This is the size of a word's hash.
_OWN_WORDS = 12
_SHORTEST_PASSAGE, _MOST_PASSAGES = 3, 150
_PASSAGE = Struct("<IIIH")


class _Passage(NamedTuple):
    digest: int
    start: int  # a digest of its first words
    end: int  # a digest of its last words
    words: int


def pack_marks(marks: Iterable[tuple[int, str]]) -> bytes:
    """Return the hashes of kinds and values. A kind with many keeps the least, as a sample."""
    by_kind: dict[int, set[bytes]] = {}
    for kind, value in marks:
        digest = xxhash.xxh32_digest(value.encode("utf-8", "replace"))
        by_kind.setdefault(kind, set()).add(bytes([kind]) + digest[1:])
    return b"".join(b"".join(sorted(by_kind[kind])[:_MOST_OF_A_KIND]) for kind in sorted(by_kind))


def kind_of(figure: str) -> int:
    """Return a figure's kind, so that it is compared only with those that have its form."""
    if figure.islower() and figure[0].isalpha():  # It may be an ordinary word, such as utf8.
        return CODE + min(len(figure), 32)
    return CODE if figure.isupper() else NUMBER


def differing_kinds(one: bytes, other: bytes) -> set[int]:
    """Return the kinds of which each page has a mark that the other lacks."""
    if one == other:
        return set()
    ours, theirs, kinds = _by_kind(one), _by_kind(other), set()
    for kind in ours.keys() & theirs.keys():
        pair = ours[kind], theirs[kind]
        end = min((marks[-1] for marks in pair if len(marks) == _MOST_OF_A_KIND), default=b"\xff")
        a, b = ({mark for mark in marks if mark <= end} for marks in pair)
        if a - b and b - a:
            kinds.add(kind)
    return kinds


def _by_kind(packed: bytes) -> dict[int, list[bytes]]:
    by_kind: dict[int, list[bytes]] = {}
    for start in range(0, len(packed), _MARK):
        by_kind.setdefault(packed[start], []).append(packed[start : start + _MARK])
    return by_kind


def pack_passages(lines: Sequence[bytes]) -> bytes:
    """Return digests of each line, which comes as its words' hashes. A long text gets none."""
    lines = [line for line in lines if len(line) >= _SHORTEST_PASSAGE * _WORD]
    return b"".join(map(_pack_passage, lines)) if 1 < len(lines) <= _MOST_PASSAGES else b""


def _pack_passage(line: bytes) -> bytes:
    words = len(line) // _WORD
    end = min(words, _OWN_WORDS) // 2 * _WORD  # One edit cannot change both ends of a line.
    digests = map(xxhash.xxh32_intdigest, (line, line[:end], line[-end:]))
    return _PASSAGE.pack(*digests, min(words, 0xFFFF))


def have_own_passages(one: bytes, other: bytes) -> bool:
    """Return whether two pages are one template, filled with unrelated passages.

    The lines that they share word for word are weighed out, and what is left is compared.
    """
    ours, theirs = (set(map(_Passage._make, _PASSAGE.iter_unpack(p))) for p in (one, other))
    template, ours, theirs = ours & theirs, ours - theirs, theirs - ours
    is_template = _words(template) > max(_words(ours), _words(theirs))
    return is_template and _are_own(ours, theirs) and _are_own(theirs, ours)


def _are_own(lines: set[_Passage], others: set[_Passage]) -> bool:
    """Return whether the lines are more than edits of the others, which would keep an end."""
    starts, ends = {line.start for line in others}, {line.end for line in others}
    unrelated = _words(line for line in lines if line.start not in starts and line.end not in ends)
    return unrelated >= max(_OWN_WORDS, _words(lines) / 2)


def _words(lines: Iterable[_Passage]) -> int:
    return sum(line.words for line in lines)
