"""The outline of a text: a hash of each word, and how often its place has changed lately."""

import base64
import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

import xxhash

# A run of letters is a word, so in scripts without spaces it reaches to the next mark or digit.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\S")
_CURRENCY = re.compile(
    r"[$¢£¥₠-₿円元]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|kr|zł|(euro|dollar|pound)s?"
)
_NUMBER, _PRICE = 1, 2
_WORD_FORMAT = struct.Struct(">HB")
_LINE_SIZE = 6


class Word(NamedTuple):
    code: int  # a hash of the word, with its kind in the last two bits
    streak: int = 0  # on how many visits in a row its place has changed

    @property
    def is_number(self) -> bool:
        return bool(self.code & _NUMBER)

    @property
    def is_price(self) -> bool:
        return bool(self.code & _PRICE)


class Line(NamedTuple):
    code: bytes
    words: tuple[Word, ...]  # It is empty if the words were not kept.

    @property
    def codes(self) -> list[int]:
        return [word.code for word in self.words]

    def with_streaks(self, streaks: Iterable[int]) -> "Line":
        return Line(self.code, tuple(map(Word, self.codes, streaks)))


def line_of(text: str) -> Line:
    found = ["", *_WORD.findall(text), ""]
    words = (
        Word(xxhash.xxh32_intdigest(word.encode()) & 0xFFFC | _kind(word, before, after))
        for before, word, after in zip(found, found[1:], found[2:], strict=False)
    )
    return Line(xxhash.xxh3_64_digest(text.encode())[:_LINE_SIZE], tuple(words))


def _kind(word: str, before: str, after: str) -> int:
    if not word[0].isdecimal():
        return 0
    return _NUMBER | (_PRICE if _CURRENCY.fullmatch(before) or _CURRENCY.fullmatch(after) else 0)


def encode(lines: Iterable[Line]) -> str:
    packed = (line.code + b"".join(_WORD_FORMAT.pack(*w) for w in line.words) for line in lines)
    return b" ".join(map(base64.b64encode, packed)).decode()


def decode(outline: str) -> list[Line]:
    return [
        Line(line[:_LINE_SIZE], tuple(map(Word._make, _WORD_FORMAT.iter_unpack(line[_LINE_SIZE:]))))
        for line in map(base64.b64decode, outline.split())
    ]
