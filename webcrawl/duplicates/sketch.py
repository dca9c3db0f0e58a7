"""Making signatures."""

import importlib.util
import sys
from functools import cache
from typing import Any

import numpy as np

from webcrawl.duplicates.shingles import shingles, words
from webcrawl.duplicates.signature import Likeness, Signature, checksum

_BATCH = 1024  # shingles at a time, so that the matrix of their permutations stays in the cache


def sign(content: bytes, text: str, likeness: Likeness) -> Signature:
    run = words(text)
    if len(run) < max(likeness.min_words, likeness.shingle_size):
        return Signature(checksum(content))
    hashes = shingles(run, likeness.shingle_size)
    minhash = _blank(likeness.permutations)
    minhash.clear()
    for start in range(0, len(hashes), _BATCH):
        minhash.update_batch(hashes[start : start + _BATCH].tolist())
    sketch = np.asarray(minhash.hashvalues, "<u4").tobytes()
    bands = likeness.bands(sketch)
    return Signature(checksum(content), checksum(text.encode(), seed=1), sketch, bands)


@cache
def _blank(permutations: int) -> Any:
    return _minhash_module().MinHash(permutations, seed=1, hashfunc=int, scheme="affine32")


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
