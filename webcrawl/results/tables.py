"""Rows as a table for people, or as JSON or CSV for programs."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from webcrawl.core.terminal import printable
from webcrawl.repository.catalogue import Row
from webcrawl.results.output import as_json, opened

FORMATS = ("table", "json", "csv")

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_WIDEST_PADDING = 70
_LONGEST_LIST = 5


class Section(NamedTuple):
    """One table of a report. JSON and CSV join all sections, and give each row its `name`."""

    columns: Sequence[str]
    rows: Iterable[Row]
    name: str = ""
    title: str = ""
    block: str = ""  # This names a column of several lines, which a table shows under each row.


def write(sections: Sequence[Section], form: str, path: Path | None) -> int:
    """Write the sections in one of the FORMATS. For CSV, return the number of rows."""
    lines = {"table": _table, "json": json_lines, "csv": csv_lines}[form](sections)
    with opened(path) as file:
        return sum(bool(file.write(line.encode(errors="replace"))) for line in lines) - 1


def _rows(sections: Sequence[Section]) -> Iterator[Row]:
    for section in sections:
        for row in section.rows:
            yield {"section": section.name} | row if section.name else row


def json_lines(sections: Sequence[Section]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(_rows(sections)):
        yield (",\n" if number else "\n") + as_json(row)
    yield "\n]\n"


def csv_lines(sections: Sequence[Section]) -> Iterator[str]:
    columns = dict.fromkeys(["section"] * bool(sections[0].name))
    columns |= dict.fromkeys(column for section in sections for column in section.columns)
    columns |= dict.fromkeys(section.block for section in sections if section.block)
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    yield ",".join(columns) + "\r\n"
    for row in _rows(sections):
        writer.writerow(_inert(row.get(column)) for column in columns)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def _inert(value: Any) -> Any:
    """Return a value in a form that neither a spreadsheet nor a terminal will act on."""
    if not isinstance(value, str | tuple | list | dict):
        return value
    text = as_json(value) if isinstance(value, dict) else "\n".join(_lines(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _table(sections: Sequence[Section]) -> Iterator[str]:
    for number, (columns, found, _, title, block) in enumerate(sections):
        yield ("\n" if number else "") + (f"{title}\n" if title else "")
        found = list(found)
        rows = [[row[column] for column in columns] for row in found]
        is_number = [any(isinstance(row[c], int | float) for row in found) for c in columns]
        cells = [list(columns), *([shown(value) for value in row] for row in rows)] if rows else []
        widths = [min(max(map(len, one)), _WIDEST_PADDING) for one in zip(*cells, strict=True)]
        for row, text in zip(cells, [None, *(one.get(block) for one in found)], strict=False):
            parts = zip(row, widths, is_number, strict=True)
            line = "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in parts)
            yield line.rstrip() + "\n"
            yield from (f"    {line}\n" for line in _abridged(text or ()))


def _lines(block: str | Sequence[str]) -> list[str]:
    return list(map(printable, block.split("\n") if isinstance(block, str) else block))


def _abridged(block: str | tuple[str, ...]) -> list[str]:
    if isinstance(block, tuple) and (more := len(block) - _LONGEST_LIST) > 1:
        return [*_lines(block[:_LONGEST_LIST]), f"and {more:,} more"]
    return _lines(block)


def shown(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if not 1e-9 < abs(value) < 100 else f"{value:#.3g}"
        case tuple():
            return printable(" ".join(value))
    return printable(str(value))
