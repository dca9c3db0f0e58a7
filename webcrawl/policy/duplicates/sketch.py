"""Making signatures."""

import importlib.util
import sys
from functools import cache
from typing import Any

import numpy as np

from webcrawl.policy.duplicates.shingles import Hashes, shingles, word_hashes
from webcrawl.policy.duplicates.signature import Signature, Similarity, checksum

_BATCH = 1024  # shingles at a time, so that the matrix of their permutations stays in the cache


def sign(content: bytes, text: str, measure: Similarity) -> Signature:
    words = word_hashes(text)
    if len(words) < max(measure.min_words, measure.shingle_size):
        return Signature(checksum(content))
    sketch = minhash(shingles(words, measure.shingle_size), measure.permutations)
    bands = measure.bands(sketch)
    return Signature(checksum(content), checksum(text.encode(), seed=1), sketch, bands)


def minhash(hashes: Hashes, permutations: int) -> bytes:
    """What datasketch's `update_batch` gives, which would visit each hash in Python on the way."""
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):  # MurmurHash3's mix
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(multiplier)
    (factors, terms), least = _permutations(permutations), []
    for start in range(0, len(hashes), _BATCH):
        permuted = factors * hashes[start : start + _BATCH]
        permuted += terms
        least.append(permuted.min(axis=1))
    return np.asarray(np.min(least, axis=0), "<u4").tobytes()


@cache
def _permutations(count: int) -> Any:
    return _minhash_module().MinHash(count, seed=1, scheme="affine32").permutations[:, :, None]


def _minhash_module() -> Any:
    """datasketch.minhash alone. Its package would load SciPy and redis-py: 0.9 s and 87 MB."""
    spec = None if "datasketch" in sys.modules else importlib.util.find_spec("datasketch")
    if spec is None:
        return importlib.import_module("datasketch.minhash")
    sys.modules["datasketch"] = importlib.util.module_from_spec(spec)  # and never run
    try:
        return importlib.import_module("datasketch.minhash")
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "datasketch"]:
            del sys.modules[name]
