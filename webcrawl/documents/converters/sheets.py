"""The converters for Excel's workbooks.

Each sheet becomes a heading and a table. Formulas give their last values.
"""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from webcrawl.core.outcomes import Reason
from webcrawl.documents.converters.base import (
    ConversionError,
    element,
    link,
    package,
    part,
    table,
    title_of,
)

_LITERAL = r"""(?:"[^"]*"|\\.|\[\$[^\]]*\]|_.|[$€£¥% ])*"""
_NUMBER_FORMAT = re.compile(rf"({_LITERAL})([#,]*0)(?:\.(0+))?({_LITERAL})")
_QUOTING = re.compile(r"""_.|["\\]|\[\$|(-\w+)?\]""")


def convert_xlsx(content: bytes) -> Iterator[str]:
    import openpyxl

    yield title_of(archive := package(content))
    for name in archive.namelist():  # A workbook that is read as a stream does not give its links.
        if name.startswith("xl/worksheets/_rels/"):
            relations = (r for r in part(archive, name) if r.get("Type", "").endswith("/hyperlink"))
            yield from (link(relation.get("Target", "")) for relation in relations)
    for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
        sheet.reset_dimensions()  # The stored dimensions may claim a million empty rows.
        yield element("h2", sheet.title)
        yield from table(
            (_shown(c.value, c.number_format) for c in row) for row in sheet.iter_rows()
        )


def convert_xls(content: bytes) -> Iterator[str]:
    import xlrd

    def value(cell: Any) -> object:
        # That day number is the start of the year 10000.
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_958_466:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def form(cell: Any) -> str | None:
        known = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return known.format_str if known else None

    try:
        options = {"logfile": io.StringIO(), "ragged_rows": True, "formatting_info": True}
        book = xlrd.open_workbook(file_contents=content, **options)
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise ConversionError(Reason.ENCRYPTED) from None
        raise
    for sheet in book:
        yield element("h2", sheet.name)
        yield from table(
            (_shown(value(cell), form(cell)) for cell in row) for row in sheet.get_rows()
        )
        yield from (link(one.url_or_path) for one in sheet.hyperlink_list if one.type == "url")


def _shown(value: object, form: str | None) -> object:
    """Return a value as its cell shows it, if the format is one of a percentage or of decimals."""
    if type(value) in (int, float) and (
        found := _NUMBER_FORMAT.fullmatch((form or "").split(";")[0])
    ):
        before, digits, decimals, after = found.groups("")
        if decimals or "%" in after or before or after:
            sign, number = "-" * (float(str(value)) < 0), abs(Decimal(str(value)))
            number *= 100 if "%" in after else 1
            with localcontext(rounding=ROUND_HALF_UP):
                shown = f"{number:{',' * (',' in digits)}.{len(decimals)}f}"
            return sign + _QUOTING.sub("", before) + shown + _QUOTING.sub("", after)
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.date() if isinstance(value, datetime) and value.time() == time() else value
