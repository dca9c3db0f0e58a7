"""Making a page's signature, with a MinHash sketch of its shingles.

A sketch is that of datasketch's `MinHash`, bit for bit, and is part of the job format.
"""

from contextlib import suppress
from functools import cache

import numpy as np
from platformdirs import user_cache_path

from webcrawl.policy.duplicates.shingles import Hashes, shingles, word_hashes
from webcrawl.policy.duplicates.signature import Signature, Similarity, checksum

_BATCH = 1024  # The permutations of this many shingles fit in the processor's cache.


def sign(content: bytes, text: str, measure: Similarity) -> Signature:
    """Return a page's signature. A very short text gets no sketch, so only its bytes can match."""
    words = word_hashes(text)
    if len(words) < max(measure.min_words, measure.shingle_size):
        return Signature(checksum(content))
    sketch = minhash(shingles(words, measure.shingle_size), measure.permutations)
    bands = measure.bands(sketch)
    return Signature(checksum(content), checksum(text.encode(), seed=1), sketch, bands)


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
