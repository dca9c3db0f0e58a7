"""Reading a file of seeds, whether text, CSV or xlsx, as rows of cells."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from webcrawl.core.text_files import decode_file

URL_HEADING = re.compile(r"\b(urls?|seeds?|links?|(web ?)?sites?|address|domains?|hosts?)\b", re.I)
_SEPARATORS = "\t;,|"


class Row(NamedTuple):
    place: str  # where the row is, such as "line 3"
    cells: list[str]


class Table(NamedTuple):
    rows: list[Row]
    has_columns: bool  # If false, each row is one cell that holds a line of free text.


def is_url_heading(cell: str) -> bool:
    return len(cell.split()) <= 3 and bool(URL_HEADING.search(cell.replace("_", " ")))


def read_tables(data: bytes, *, is_csv: bool, is_seed: Callable[[str], bool]) -> list[Table]:
    """Return a file's tables. Raise ValueError if it is neither text nor a workbook."""
    if data.startswith(b"PK\x03\x04"):
        return list(_sheets(data))
    lines = re.split(r"\r\n|\r|\n", decode_file(data))
    if separator := _separator(lines, is_csv, is_seed):
        return [Table(list(_csv_rows(lines, separator)), True)]
    return [Table([Row(f"line {n}", [line]) for n, line in enumerate(lines, 1)], False)]


def _separator(lines: list[str], is_csv: bool, is_seed: Callable[[str], bool]) -> str | None:
    """Return the separator of the columns, or None if the lines are no table.

    URLs can hold commas and semicolons, so a separator has to show itself elsewhere: in a header,
    in a cell before the URL, or after it on every line.
    """
    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0].strip()):
        return declared[1]
    sample = [line for line in lines[:500] if line.strip() and not line.lstrip().startswith("#")]

    def evidence(separator: str) -> int:
        rows = [row.cells for row in _csv_rows(sample, separator)]
        seeded = [row for row in rows if any(map(is_seed, row))]
        wide = [row for row in seeded if len(row) > 1]
        if not wide or len(wide) < len(seeded) / 2:
            return 0
        header = next((row for row in rows[: rows.index(seeded[0])] if len(row) > 1), None)
        leading = sum(not is_seed(row[0]) for row in wide) > len(wide) / 2
        widths = {len(row) for row in seeded}
        in_queries = all("?" in row[0] and " " not in "".join(row) for row in wide)
        regular = is_csv and len(widths) == 1 and not in_queries
        named = header and any(URL_HEADING.fullmatch(cell.strip()) for cell in header)
        fits = header and len(header) in widths and len(wide) == len(seeded) and not in_queries
        shown = named or fits or leading or regular or separator == "\t"
        return len(seeded) + len(wide) if shown else 0

    best = max(_SEPARATORS, key=evidence)
    return best if evidence(best) else None


def _csv_rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Yield the rows. A line with an unclosed quote is split plainly, so it swallows no others."""
    start = 0
    while start < len(lines):
        following = (line + "\n" for line in lines[start : start + 50])
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = [] if lines[start].lstrip().startswith("#") else next(reader)
            taken = max(reader.line_num, 1)
        except csv.Error:
            cells, taken = lines[start].split(separator), 1
        yield Row(f"line {start + 1}", cells)
        start += taken


def _sheets(data: bytes) -> Iterator[Table]:
    import openpyxl  # It is slow to import, and is seldom needed.

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise ValueError("it is a zip file, but no xlsx workbook") from None
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            rows, place = enumerate(sheet.iter_rows(), 1), f"sheet {sheet.title}, row"
            yield Table([Row(f"{place} {n}", list(map(_content, row))) for n, row in rows], True)


def _content(cell: Any) -> str:
    return str((cell.hyperlink and cell.hyperlink.target) or cell.value or "")
