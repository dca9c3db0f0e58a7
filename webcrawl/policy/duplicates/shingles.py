"""Shingles, which are hashes of a text's overlapping runs of words.

They are part of the job format.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from webcrawl.documents.words import spaced

_MULTIPLIER = np.uint32(0x9E3779B1)
_BASE = 0x01000193
_USUAL_SIZE = 2**19
_LINE_END = "zqxjlinezqxj"  # This is a word that no text has.

Hashes = NDArray[np.uint32]


def word_hashes(text: str) -> Hashes:
    """Return a polynomial hash of each word, without making a Python object for any.

    Each byte is weighted by a power of the base for its place in the text. A word's sum, times the
    inverse power for its first place, no longer depends on where the word is.
    """
    data = np.frombuffer(b" " + spaced(text) + b" ", np.uint8)
    in_word = data != ord(" ")
    edges = np.flatnonzero(in_word[1:] != in_word[:-1]) + 1
    if not len(edges):
        return np.zeros(0, np.uint32)
    powers, inverses = (
        _powers(_USUAL_SIZE) if len(data) <= _USUAL_SIZE else _powers.__wrapped__(len(data))
    )
    sums: Hashes = np.add.reduceat(powers[: len(data)] * data, edges, dtype=np.uint32)[::2]
    return sums * inverses[edges[::2]]


def line_hashes(text: str) -> list[bytes]:
    """Return the hashes of each line's words as bytes, leaving out digits."""
    letters = text.encode("utf-8", "replace").translate(None, b"0123456789").decode()
    marked = word_hashes(f"{letters}\n".replace("\n", f" {_LINE_END} "))
    return marked.tobytes().split(marked[-1].tobytes())


@cache
def _powers(count: int) -> tuple[Hashes, ...]:
    bases = (_BASE, pow(_BASE, -1, 2**32))
    return tuple(np.cumprod(np.full(count, base, np.uint32), dtype=np.uint32) for base in bases)


def shingles(words: Hashes, size: int) -> Hashes:
    """Return one hash for each run of `size` words, repeats included."""
    count = max(len(words) - size + 1, 0)
    combined = np.zeros(count, np.uint32)
    for offset in range(size):
        combined = (combined ^ (combined >> 15)) * _MULTIPLIER + words[offset : offset + count]
    return combined
