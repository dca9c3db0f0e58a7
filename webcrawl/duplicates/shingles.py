"""Text to shingles: hashes of its overlapping runs of words. Part of the job format."""

import re
import unicodedata
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words. There, each
# character stands for a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_ASCII_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_MULTIPLIER = np.uint32(0x9E3779B1)


def words(text: str) -> list[bytes]:
    """Runs of letters, marks and digits, whatever their case or Unicode form."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return (
        _NON_ASCII.sub(lambda found: _spaced(found[0]), text)
        .encode()
        .translate(_ASCII_WORDS)
        .split()
    )


@lru_cache(maxsize=65536)
def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    return f" {character} " if _UNSPACED.match(character) else character


def shingles(run: list[bytes], size: int) -> NDArray[np.uint32]:
    """One hash for each `size` words in a row, repeats included."""
    hashes = np.fromiter(map(crc32, run), np.uint32, len(run))
    count = max(len(run) - size + 1, 0)
    combined = np.zeros(count, np.uint32)
    for offset in range(size):
        combined = (combined ^ (combined >> 15)) * _MULTIPLIER + hashes[offset : offset + count]
    return combined
