"""The passages that two texts share, from the n-grams whose hash is 0 mod p (Manber, 1994).

Both texts select the same n-grams, so only those are compared, and each match is then grown to its
full length. A passage of 20 words is missed once in a hundred times, and a shorter one more often.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import xxhash

from webcrawl.documents.words import UNSPACED

_N, _P = 5, 4
_MOST_PLACES = 20  # At most this many places are tried for one n-gram.
_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\w)+")


class Passage(NamedTuple):
    start: int  # Positions are in characters.
    end: int
    other_start: int
    words: int


def shared_passages(text: str, other: str) -> Iterator[Passage]:
    """Yield the shared passages in the order of the first text, in which none overlaps another."""
    spans, other_spans = (list(_WORD.finditer(one)) for one in (text, other))
    ours, theirs = ([word[0].casefold() for word in one] for one in (spans, other_spans))
    places: dict[int, list[int]] = {}
    for place, fingerprint in _fingerprints(theirs):
        places.setdefault(fingerprint, []).append(place)
    reached = 0
    for place, fingerprint in _fingerprints(ours):
        matches = places.get(fingerprint, [])[:_MOST_PLACES] if place >= reached else []
        grown = (_grown(ours, theirs, place, match, reached) for match in matches)
        length, start, other_start = max(grown, default=(0, 0, 0))
        if length >= _N:
            reached = start + length
            ends = spans[start].start(), spans[reached - 1].end()
            yield Passage(*ends, other_spans[other_start].start(), length)


def _fingerprints(words: list[str]) -> Iterator[tuple[int, int]]:
    for place in range(len(words) - _N + 1):
        code = xxhash.xxh3_64_intdigest(" ".join(words[place : place + _N]).encode())
        if code % _P == 0:
            yield place, code


def _grown(ours: list[str], theirs: list[str], i: int, j: int, floor: int) -> tuple[int, int, int]:
    """Return the length of the match around these places, and where it starts in each text."""
    while i > floor and j and ours[i - 1] == theirs[j - 1]:
        i, j = i - 1, j - 1
    length, most = 0, min(len(ours) - i, len(theirs) - j)
    while length < most and ours[i + length] == theirs[j + length]:
        length += 1
    return length, i, j
