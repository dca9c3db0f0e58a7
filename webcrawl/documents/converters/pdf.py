"""The converter for PDF.

PDFium gives the text, pdfplumber gives the tables that have rules, and bookmarks give the headings.
"""

import ctypes
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from webcrawl.core.outcomes import Reason
from webcrawl.documents.converters.base import ConversionError, element, link, table, title

# pdfplumber is a hundred times as slow as PDFium, so it gets only likely pages, and only so many.
_MOST_PAGES_WITH_TABLES = 20
_RULES_OF_A_TABLE = range(5, 500)
_MOST_OBJECTS = 2000
_MOST_BOOKMARKS = 10_000
_FULL_LINE = 0.8  # A full line has this share of the length of the page's long lines.
_LARGER = 1.15  # A heading's type is this many times the page's usual size.
_HYPHEN = re.compile("[\ufffe\x02]")  # PDFium marks a hyphen at the end of a line with these.
_NUMBERING = re.compile(r"^(?:chapter|appendix|section)?[\s\d.]*|\W+")

Headings = dict[str, int]  # the level of each heading, by its text
Table = tuple[float, float, list[list[str | None]]]  # a table's top, bottom and cells


def convert(content: bytes) -> Iterator[str]:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise ConversionError(Reason.ENCRYPTED if is_locked else Reason.DAMAGED) from None
    with document:
        yield title(document.get_metadata_value("Title"))
        bookmarks, tables = _bookmarks(document), _Tables(content)
        for number, page in enumerate(document):
            text = page.get_textpage()
            headings = bookmarks[number] if bookmarks else _in_large_type(text)
            yield from _page(text, headings, tables.on(page, number))
            yield from map(link, _targets(document, page))
            page.close()


def _bookmarks(document: Any) -> dict[int, Headings]:
    by_page: dict[int, Headings] = defaultdict(dict)
    for bookmark in islice(document.get_toc(), _MOST_BOOKMARKS):
        if (place := bookmark.get_dest()) and (name := _bare(bookmark.get_title())):
            by_page[place.get_index()][name] = min(bookmark.level + 1, 6)
    return by_page


def _in_large_type(text: Any) -> Headings:
    lines, start = [], 0
    for line in text.get_text_range().split("\r\n"):
        lines.append((line, raw.FPDFText_GetFontSize(text, start) * _scale(text, start)))
        start += len(line) + 2
    sizes = sorted(size for line, size in lines for _ in range(len(line) // 8 + 1))
    usual = sizes[len(sizes) // 2]
    return {_bare(line): 2 for line, size in lines if size > _LARGER * usual > 0 and _bare(line)}


def _scale(text: Any, index: int) -> float:
    matrix = raw.FS_MATRIX()
    return float(abs(matrix.d)) if raw.FPDFText_GetMatrix(text, index, matrix) else 1.0


def _bare(heading: str) -> str:
    return _NUMBERING.sub("", heading.lower())


def _page(text: Any, headings: Headings, tables: list[Table]) -> Iterator[str]:
    above = None
    for top, bottom, cells in tables:
        yield from _blocks(text.get_text_bounded(bottom=top, top=above), headings)
        yield from table(cells)
        above = bottom
    rest = text.get_text_bounded(top=above) if tables else text.get_text_range()
    yield from _blocks(rest, headings)


def _blocks(text: str, headings: Headings) -> Iterator[str]:
    """Yield the headings and paragraphs. A paragraph ends with a line that is not full."""
    lines, paragraph = text.splitlines(), list[str]()
    lengths = sorted(len(part) for line in lines for part in _HYPHEN.split(line)) or [0]
    full = _FULL_LINE * lengths[len(lengths) * 4 // 5]
    for line in (_HYPHEN.sub("", line).strip() for line in lines):
        level = headings.get(_bare(line))
        paragraph += [] if level else [line]
        if level or len(line) < full:
            yield element("p", " ".join(paragraph)) + (element(f"h{level}", line) if level else "")
            paragraph = []
    yield element("p", " ".join(paragraph))


def _targets(document: Any, page: Any) -> Iterator[str]:
    place, found = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, place, found):
        action = raw.FPDFLink_GetAction(found)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            size = raw.FPDFAction_GetURIPath(document, action, None, 0)
            uri = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, uri, size)
            yield uri.value.decode(errors="replace")


class _Tables:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._pages_left = _MOST_PAGES_WITH_TABLES
        self._document: Any = None

    def on(self, page: Any, number: int) -> list[Table]:
        if not self._pages_left or page.get_rotation() or not _has_rules(page):
            return []
        self._pages_left -= 1
        try:
            return list(self._find(number))
        except Exception:  # The page's text is kept even if its tables cannot be read.
            return []

    def _find(self, number: int) -> Iterator[Table]:
        import pdfplumber

        self._document = self._document or pdfplumber.open(io.BytesIO(self._content))
        page, reached = self._document.pages[number], float("-inf")
        for found in page.find_tables():
            (left, top, right, bottom), cells = found.bbox, found.extract()
            beside = page.crop((page.bbox[0], top, page.bbox[2], bottom), strict=False).chars
            is_alone = all(left - 1 <= c["x0"] <= right or not c["text"].strip() for c in beside)
            if is_alone and top >= reached and len(cells) > 1 and len(cells[0]) > 1:
                yield page.height - top, page.height - bottom, cells
                reached = bottom
        page.close()


def _has_rules(page: Any) -> bool:
    if raw.FPDFPage_CountObjects(page) > _MOST_OBJECTS:
        return False
    paths = page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1)
    return sum(1 for _ in paths) in _RULES_OF_A_TABLE
