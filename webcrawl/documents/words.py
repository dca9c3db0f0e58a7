"""Splitting text into words. Shingles are made of them, so this is part of the job format."""

import codecs
import re
import unicodedata
from functools import lru_cache
from typing import Any

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han put no spaces between words. There, each
# character stands for a word.
UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_FOLD = "webcrawl-fold"
_ASCII_WORDS = bytes(
    ord(chr(b).lower()) if b < 128 and chr(b).isalnum() else b if b > 127 else 32
    for b in range(256)
)
_LONGEST_RUN = 200  # Longer runs are not worth caching.
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words(text: str) -> list[str]:
    return spaced(text).decode().split()


def spaced(text: str) -> bytes:
    """Return the runs of letters, marks and digits, in one case and Unicode form, spaced apart."""
    return unicodedata.normalize("NFC", text).encode("ascii", _FOLD).translate(_ASCII_WORDS)


def _fold(error: Any) -> tuple[bytes, int]:
    """Fold a run of characters beyond ASCII. The encoder finds those far faster than a regex."""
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
    return f" {character} " if UNSPACED.match(character) else character


def spaced_words(text: str) -> str:
    """Return the words of a text, or of a name such as logOut, one space apart."""
    return " ".join(words(_CAMEL_HUMP.sub(" ", text)))
