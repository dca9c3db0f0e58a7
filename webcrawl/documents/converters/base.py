"""The functions that converters share, for writing HTML and opening Office's packages."""

import io
import re
from collections.abc import Iterable, Iterator
from html import escape
from zipfile import ZipFile

from lxml import etree

from webcrawl.core.outcomes import Reason

_MAX_UNPACKED = 256 * 1024 * 1024
_GENERIC_TITLE = re.compile(
    r"(?i)untitled|powerpoint presentation|word document|microsoft word - .*"
)
_SAFE_XML = etree.XMLParser(resolve_entities=False, no_network=True)


class ConversionError(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>" if text.strip() else ""


def title(text: str | None) -> str:
    """Return a title element, or nothing for a program's default, so that the first line serves."""
    return element("title", text) if text and not _GENERIC_TITLE.fullmatch(text.strip()) else ""


def link(target: str, text: str = "") -> str:
    return f'<a href="{escape(target)}">{escape(text)}</a>'


def table(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield a table's HTML, leaving out empty rows and the empty cells at a row's end."""
    yield "<table>"
    tag = "th"
    for row in rows:
        cells = ["" if value is None else str(value).strip() for value in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
            tag = "td"
    yield "</table>"


def package(content: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
        raise ConversionError(Reason.TOO_LARGE_TO_READ)
    return archive


def part(archive: ZipFile, name: str) -> etree._Element:
    return etree.fromstring(archive.read(name), _SAFE_XML)


def title_of(archive: ZipFile) -> str:
    name = "docProps/core.xml"
    return title(part(archive, name).findtext("{*}title") if name in archive.namelist() else None)
