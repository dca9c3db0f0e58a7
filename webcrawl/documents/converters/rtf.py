"""The converter for Rich Text Format."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from striprtf import striprtf

from webcrawl.documents.converters.base import element, link, table, title

_TITLE = re.compile(r"\{\\title\s([^{}]{0,2000})\}")
_TARGET = re.compile(r'HYPERLINK\s+"([^"]{1,2000})"')
_AFTER_ANCHOR = re.compile(r'\("[^"]{1,2000}"\)')  # striprtf repeats a link's target in this form.
_CODE_PAGE = re.compile(r"\\ansicpg(\d{3,5})")
# These noncharacters survive as text, and so show afterwards where the headings and cells were.
_HEADING, _CELL = "\ufdd0", "\ufdd1"
_OUTLINE_LEVEL = re.compile(r"\\outlinelevel([0-5])(?!\d) ?")
_END_OF_CELL = re.compile(r"\\cell(?![a-z]) ?")


def convert(content: bytes) -> Iterator[str]:
    source = content.decode("latin-1")
    page = _CODE_PAGE.search(source, 0, 1000)
    encoding = f"cp{page[1]}" if page else "cp1252"
    if named := _TITLE.search(source):
        yield title(_text(named[1], encoding))
    marked = _END_OF_CELL.sub(_CELL, _OUTLINE_LEVEL.sub(rf"{_HEADING}\1", source))
    text = _AFTER_ANCHOR.sub("", _text(marked, encoding))
    # The \u escape gives the two halves of a surrogate pair separately.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for is_table, group in groupby(text.split("\n"), lambda line: _CELL in line):
        lines = list(group)
        yield from table(line.split(_CELL) for line in lines) if is_table else map(_block, lines)
    yield from map(link, _TARGET.findall(source))


def _text(source: str, encoding: str) -> str:
    return str(striprtf.rtf_to_text(source, encoding, "replace"))


def _block(line: str) -> str:
    if level := re.search(f"{_HEADING}([0-5])", line):
        return element(f"h{int(level[1]) + 1}", re.sub(f"{_HEADING}.", "", line))
    return f"<p>{escape(line)}</p>"
