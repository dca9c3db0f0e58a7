"""The signature that is kept of a page in order to recognise its duplicates."""

from dataclasses import dataclass
from functools import cache
from operator import eq
from typing import NamedTuple, Self

import xxhash

from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.marks import differing_kinds, have_own_passages

_RECALL_AT_THRESHOLD = 0.95
_LONG_BAND = 5


@dataclass(frozen=True)
class Similarity:
    """The parameters by which near duplicates are measured. They are fixed for a job's life."""

    permutations: int = 200
    shingle_size: int = 4
    threshold: float = 0.8
    min_words: int = 20

    @classmethod
    def of(cls, tuning: Tuning) -> Self:
        return cls(
            tuning.minhash_permutations,
            tuning.shingle_size,
            tuning.duplicate_threshold,
            tuning.duplicate_min_words,
        )

    @property
    def value_size(self) -> int:
        """The bytes that are kept of each MinHash value.

        With one, two values agree by chance once in 256 times (Li and König, 2010), which moves no
        estimate near the threshold. But a short band of such values would have too few buckets.
        """
        return 1 if band_size(self.permutations, self.threshold) >= _LONG_BAND else 4

    def bands(self, sketch: bytes) -> tuple[int, ...]:
        width = self.value_size * band_size(self.permutations, self.threshold)
        starts = range(0, len(sketch) - width + 1, width)
        return tuple(checksum(sketch[start : start + width], seed=start + 2) for start in starts)


@cache
def band_size(permutations: int, threshold: float) -> int:
    """Return the widest LSH band with which a pair at the threshold nearly always collides.

    Candidates are verified, so a false one only costs time, while a missed one is an error.
    """
    sizes = range(1, permutations + 1)
    meets = {rows: 1 - (1 - threshold**rows) ** (permutations // rows) for rows in sizes}
    return max((rows for rows in sizes if meets[rows] >= _RECALL_AT_THRESHOLD), default=1)


def checksum(data: bytes, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(data, seed) - 2**63


class Signature(NamedTuple):
    body: int  # a checksum of the content's bytes
    text: int | None = None  # a checksum of the main text, unless that is very short
    sketch: bytes = b""  # little-endian MinHash values, unless the text is very short
    bands: tuple[int, ...] = ()
    marks: bytes = b""  # See marks.py for these two. A page that format 1 stored has neither.
    passages: bytes = b""
    value_size: int = 4  # the bytes of each value in the sketch

    def banded(self, measure: Similarity) -> "Signature":
        """Return the signature with its bands, and with values of the measure's size."""
        size = min(measure.value_size, self.value_size)
        sketch = self._values(size).tobytes()
        return self._replace(sketch=sketch, bands=measure.bands(sketch), value_size=size)

    def _values(self, size: int) -> memoryview:
        sketch = self.sketch[:: self.value_size // size]
        return memoryview(sketch).cast("I") if size == 4 else memoryview(sketch)

    @property
    def tokens(self) -> tuple[int, ...]:
        """Return what the page is filed under. Pages that share no token are never compared."""
        if self.text is None:
            return (self.body,)
        # The buckets of a template's bands are soon full, but a page's copies share its marks too.
        by_marks = (checksum(self.marks, seed=1),) if self.marks else ()
        return (self.body, self.text, *self.bands, *by_marks)

    def same_as(self, other: "Signature") -> bool:
        return self.body == other.body or (self.text is not None and self.text == other.text)

    def differs_from(self, other: "Signature") -> bool:
        """Return whether each page has marks or passages of its own."""
        return self.body != other.body and (
            bool(differing_kinds(self.marks, other.marks))
            or have_own_passages(self.passages, other.passages)
        )

    def similarity(self, other: "Signature") -> float:
        """Estimate the Jaccard similarity of the two texts' shingles."""
        if self.same_as(other):
            return 1.0
        size = min(self.value_size, other.value_size)
        ours, theirs = self._values(size), other._values(size)
        if not self.sketch or len(ours) != len(theirs):
            return 0.0
        agreeing: int = sum(map(eq, ours, theirs))
        return agreeing / len(ours)
