"""The sorting and paging of rows by a request's arguments."""

from collections.abc import Sequence
from typing import Any

from flask import request

from webcrawl.repository.catalogue import Row

PAGE_SIZE = 100


def page_number(most: int = 10**6) -> int:
    return min(max(request.args.get("page", 1, int), 1), most)


def paged(rows: Sequence[Row], usual: str = "") -> dict[str, Any]:
    """Return the requested page of rows, sorted as requested or else in the `usual` order.

    An order names a column, after a minus for the largest first. Empty cells come last.
    """
    order, number = request.args.get("sort", usual), page_number()
    column, is_falling = order.lstrip("-"), order.startswith("-")
    filled = [row for row in rows if row.get(column) is not None]
    filled.sort(key=lambda row: _sortable(row[column]), reverse=is_falling)
    ordered = filled + [row for row in rows if row.get(column) is None]
    return {
        "rows": ordered[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
        "total": len(rows),
        "page": number,
        "pages": max(-(-len(rows) // PAGE_SIZE), 1),
        "sort": order,
    }


def _sortable(value: Any) -> tuple[float, str]:
    """Return a sort key. A list sorts by its length, and a range like "8 to 15" by its start."""
    if isinstance(value, int | float | list):
        return len(value) if isinstance(value, list) else value, ""
    start, is_range, _ = str(value).partition(" to ")
    return (float(start), "") if is_range and start.isdecimal() else (0, str(value).casefold())
