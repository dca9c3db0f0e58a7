"""Making a page's signature, with a MinHash sketch of its shingles.

A sketch has the values of datasketch's `MinHash`, or their low bytes. It is part of the job format.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np
from platformdirs import user_cache_path

from webcrawl.documents.model import Document
from webcrawl.policy.duplicates import marks
from webcrawl.policy.duplicates.shingles import Hashes, line_hashes, shingles, word_hashes
from webcrawl.policy.duplicates.signature import Signature, Similarity, checksum

_BATCH = 1024  # The permutations of this many shingles fit in the processor's cache.
_MOST_LINES = 500


def sign(content: bytes, document: Document, measure: Similarity) -> Signature:
    """Return a page's signature. A very short text gets no sketch, so only its bytes can match."""
    words = word_hashes(document.text)
    if len(words) < max(measure.min_words, measure.shingle_size):
        return Signature(checksum(content))
    sketch = minhash(shingles(words, measure.shingle_size), measure.permutations)
    has_few_lines = document.text.count("\n") < _MOST_LINES
    return Signature(
        checksum(content),
        checksum(document.text.encode(), seed=1),
        sketch,
        (),
        marks.pack_marks(_marks_of(document)),
        marks.pack_passages(line_hashes(document.text)) if has_few_lines else b"",
    ).banded(measure)


def _marks_of(document: Document) -> Iterator[tuple[int, str]]:
    yield from ((marks.HEADLINE, headline.casefold()) for headline in document.headlines)
    yield from ((marks.MEDIUM, source) for source in document.media)
    # A figure is numbered, because a price may happen to stand in the terms below it too.
    for figure, count in Counter(document.figures).items():
        kind = marks.kind_of(figure)
        yield from ((kind, f"{figure} {number}") for number in range(count))


def minhash(hashes: Hashes, count: int) -> bytes:
    """Return the sketch of `hashes` under `count` permutations of datasketch's affine32 scheme.

    `MinHash.update_batch` gives the same values, but takes more than twice as long.
    """
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):  # MurmurHash3's mix
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(multiplier)
    (factors, terms), least = permutations(count)[:, :, None], []
    for start in range(0, len(hashes), _BATCH):
        permuted = factors * hashes[start : start + _BATCH]
        permuted += terms
        least.append(permuted.min(axis=1))
    return np.asarray(np.min(least, axis=0), "<u4").tobytes()


@cache
def permutations(count: int) -> Hashes:
    """Return datasketch's permutations, as a row of odd factors and a row of terms.

    Importing datasketch loads SciPy and redis-py, which takes about a second and 50 MB. The
    permutations never change, so the first process that needs them saves them for all later ones.
    """
    path = user_cache_path("webcrawl") / f"minhash-affine32-{count}"
    with suppress(OSError, ValueError):
        saved = np.fromfile(path, "<u4").reshape(2, count)
        if saved.all():  # A crash during the write can leave zeros.
            return saved
    from datasketch import MinHash

    made = np.asarray(MinHash(count, seed=1, scheme="affine32").permutations, "<u4")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(made.tobytes())
    return made
