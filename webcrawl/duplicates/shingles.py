"""Text to shingles: hashes of its overlapping runs of words. Part of the job format."""

import codecs
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words. There, each
# character stands for a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_FOLD = "webcrawl-fold"
_ASCII_WORDS = bytes(
    ord(chr(b).lower()) if b < 128 and chr(b).isalnum() else b if b > 127 else 32
    for b in range(256)
)
_MULTIPLIER = np.uint32(0x9E3779B1)
_BASE = 0x01000193
_USUAL_SIZE = 2**19
_LONGEST_RUN = 200  # that is worth remembering

Hashes = NDArray[np.uint32]


def spaced(text: str) -> bytes:
    """Runs of letters, marks and digits, in one case and Unicode form, with spaces between."""
    return unicodedata.normalize("NFC", text).encode("ascii", _FOLD).translate(_ASCII_WORDS)


def _fold(error: Any) -> tuple[bytes, int]:
    """Called for each run beyond ASCII. The encoder finds those far faster than a regex does."""
    run = error.object[error.start : error.end]
    return (_folded if len(run) <= _LONGEST_RUN else _folded.__wrapped__)(run), error.end


codecs.register_error(_FOLD, _fold)


@lru_cache(maxsize=16384)
def _folded(run: str) -> bytes:
    return "".join(map(_spaced, unicodedata.normalize("NFKC", run).casefold())).encode()


@lru_cache(maxsize=65536)
def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    return f" {character} " if _UNSPACED.match(character) else character


def word_hashes(text: str) -> Hashes:
    """A polynomial hash of each word, with no Python object made for any.

    Each byte is weighted by a power of the base for its place in the text. A word's sum, times
    the inverse power for its first place, no longer depends on where the word is.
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


@cache
def _powers(count: int) -> tuple[Hashes, ...]:
    bases = (_BASE, pow(_BASE, -1, 2**32))
    return tuple(np.cumprod(np.full(count, base, np.uint32), dtype=np.uint32) for base in bases)


def shingles(words: Hashes, size: int) -> Hashes:
    """One hash for each `size` words in a row, repeats included."""
    count = max(len(words) - size + 1, 0)
    combined = np.zeros(count, np.uint32)
    for offset in range(size):
        combined = (combined ^ (combined >> 15)) * _MULTIPLIER + words[offset : offset + count]
    return combined
