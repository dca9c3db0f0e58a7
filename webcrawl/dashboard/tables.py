"""The sorting and paging of rows by a request's arguments."""

from collections.abc import Sequence
from operator import itemgetter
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
    filled.sort(key=itemgetter(column), reverse=is_falling)
    ordered = filled + [row for row in rows if row.get(column) is None]
    shown = ordered[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return {"rows": shown, "sort": order, **paging(len(rows))}


def paging(total: int) -> dict[str, int]:
    return {"total": total, "page": page_number(), "pages": max(-(-total // PAGE_SIZE), 1)}
