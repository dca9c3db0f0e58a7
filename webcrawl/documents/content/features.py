"""What the network is told about each block: its wording, its elements' names, and its place."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborNode

from webcrawl.documents.content.blocks import HEADINGS, Block, Element, Outline

VOCABULARY = 8192  # Names and words are hashed to this many rows. Row 0 stands for none.
GROUPS = 4  # A block is seen among the blocks of this many ever larger elements.

_NAMES, _WORDS, _ANCESTORS = 8, 8, 16
_NAME = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}|h\d")
_WORD = re.compile(r"[^\W\d]+|\d|[^\w\s]")
_ENDS_OF_SENTENCES = tuple('.!?。”"“')
_PRICE = re.compile(r"[$€£¥₹] ?\d|\d ?[€£]")
_NO_NAMES = (0,) * _NAMES

_Numbers = tuple[int, ...]
Indexes = NDArray[np.int32]


class Features(NamedTuple):
    names: Indexes  # for each element: the rows of its tag and of the words in its attributes
    ancestors: Indexes  # for each block: its elements, the nearest first
    words: Indexes  # for each block: the rows of its first and last words
    numbers: NDArray[np.float32]
    starts: Indexes  # for each block: where its groups begin, and then where the page does
    ends: Indexes
    weights: NDArray[np.float32]  # each block's share of the page's text


def features_of(outline: Outline, title: str) -> Features:
    blocks, names = outline.blocks, [_NO_NAMES]
    known: dict[Element, tuple[_Numbers, _Numbers]] = {}
    everything = (0, len(blocks))

    def around(element: Element | None) -> tuple[_Numbers, _Numbers]:
        """Return an element's row and its ancestors', and their distinct ranges of blocks."""
        if element is None or element.parent is None:
            return (0,) * _ANCESTORS, everything * GROUPS
        if element not in known:
            rows, ranges = around(element.parent)
            names.append(_names_of(element.node))
            if (own := (element.start, element.end)) != ranges[:2] and own[1] - own[0] > 1:
                ranges = own + ranges[:-2]
            # The outermost are kept when there are too many, since they name the page's regions.
            kept = rows[:-1] if not rows[-1] else rows[:5] + rows[6:]
            known[element] = (len(names) - 1, *kept), ranges
        return known[element]

    ancestors, groups = [], []
    for block in blocks:
        rows, ranges = around(block.element)
        if block.first_inline:
            names.append(_names_of(block.first_inline))
        ancestors.append((len(names) - 1 if block.first_inline else 0, *rows))
        groups.append(ranges + everything)
    known.clear()  # `around` refers to itself, and would keep the tree until a collection.
    starts, ends = np.moveaxis(_table(groups).reshape(len(blocks), -1, 2), 2, 0)
    numbers, weights = _numbers(blocks, title, starts, ends)
    # The entries of a list or a thread are many blocks in elements of the same names.
    kinds: dict[tuple[tuple[int, ...], ...], int] = {}
    kind = [
        kinds.setdefault(tuple(names[row] for row in rows[1:4]), len(kinds)) for rows in ancestors
    ]
    counts, shares = np.bincount(kind)[kind], np.bincount(kind, weights)[kind]
    numbers = np.column_stack([numbers, np.log(counts) / 3, shares, np.sqrt(shares)]).astype("f")
    words = _table([_words_of(block.text[:60], block.text[-1]) for block in blocks])
    arrays = _table(names), _table(ancestors)
    return Features(*arrays, words, numbers, starts, ends, weights)


def _table(rows: Sequence[Sequence[float]], kind: Any = np.int32) -> Any:
    """Do what `np.array` does with rows of one length, in half the time."""
    return np.fromiter(chain.from_iterable(rows), kind).reshape(len(rows), -1)


def _names_of(node: LexborNode) -> tuple[int, ...]:
    if not (attributes := node.attributes):
        return _rows_of(node.tag or "", "")
    get = attributes.get
    is_hidden = "none" in (get("style") or "") or get("aria-hidden") == "true"
    named = f"{get('role') or ''} {get('itemprop') or ''} {get('id') or ''} {get('class') or ''}"
    return _rows_of(node.tag or "", "unseen " * is_hidden + named[:120])


@lru_cache(maxsize=16384)
def _rows_of(tag: str, names: str) -> tuple[int, ...]:
    words = dict.fromkeys([f"<{tag}", *map(str.lower, _NAME.findall(names))])
    return (*map(_row, words), *_NO_NAMES)[:_NAMES]


@lru_cache(maxsize=8192)
def _words_of(start: str, last: str) -> tuple[int, ...]:
    words = map(_row_of_word, _WORD.findall(start.lower())[: _WORDS - 1])
    return (_row(f"${last if not last.isalnum() else ''}"), *words, *_NO_NAMES)[:_WORDS]


@lru_cache(maxsize=65536)
def _row_of_word(word: str) -> int:
    return _row(" 0" if word.isdigit() else f" {word}")


@lru_cache(maxsize=65536)
def _row(word: str) -> int:
    return 1 + zlib.crc32(word.encode("utf-8", "replace")) % (VOCABULARY - 1)


def _numbers(
    blocks: list[Block], title: str, starts: Indexes, ends: Indexes
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    repeats, title = Counter(block.text for block in blocks), title.lower()
    seen: dict[str, int] = {}
    own = _table([_measures(block, title, repeats, seen) for block in blocks], np.float32)
    length, in_links, stops, commas, spaces, is_title, is_heading, is_h1, is_price, *_ = own.T
    linked = np.minimum(in_links / length, 1)
    prose = length * (1 - linked) * np.where(length > 60, 1, 0.2)
    counted = np.stack(
        [length, length * linked, prose, stops, is_title, is_h1, is_heading, is_price], 1
    )
    sums = np.concatenate([np.zeros((1, 8)), counted.cumsum(0, np.float64)])
    groups, total, place = sums[ends] - sums[starts], sums[-1] + 1, np.arange(len(blocks))
    sizes = ends - starts
    top = np.argmax(is_title * (1 + is_h1) + 0.9 * is_h1)
    since_top = sums[:-1, 2] - sums[top, 2]
    columns = [
        *(np.log(length) / 3, np.minimum(length / 300, 2), linked, linked > 0.9),
        *(np.log1p(stops), np.log1p(commas), 5 * spaces / length, own[:, 5:]),
        *(place / len(blocks), sums[:-1, [0, 2]] / total[[0, 2]], since_top / total[2]),
        *(place >= top, place == top, np.log1p(abs(place - top)) / 4),
        *(np.log(groups[..., 0]) / 6, np.log(sizes) / 4, groups[..., 1] / groups[..., 0]),
        *(groups[..., 2] / total[2], groups[..., 2] / groups[..., 0], groups[..., 6] / sizes),
        *(groups[..., 4] > 0, groups[..., 5] > 0, (place[:, None] - starts) / sizes),
        np.log1p(groups[..., 7]) / 3,
    ]
    weights = np.minimum(length, 1000)
    return np.column_stack(columns).astype(np.float32), weights / weights.sum()


def _measures(
    block: Block, title: str, repeats: Counter[str], seen: dict[str, int]
) -> tuple[float, ...]:
    text, tag = block.text, block.element.tag
    return (
        *(len(text), block.in_links, text.count(". "), text.count(","), text.count(" ")),
        10 < len(text) <= len(title) and text.lower() in title,
        *(tag in HEADINGS, tag == "h1", len(text) < 60 and _PRICE.search(text) is not None),
        *(text.endswith(_ENDS_OF_SENTENCES), text.isupper()),
        *(text[0].islower(), text.istitle(), block.follows_break, block.is_code),
        *(repeats[text] > 1, repeats[text] > 3, seen.setdefault(text, block.place) < block.place),
        min(len(block.marks), 10) / 10,
        min(block.element.depth, 30) / 15,
    )
