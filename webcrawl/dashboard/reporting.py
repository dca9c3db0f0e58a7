"""Reports for the pages that show them. Each is made in the background, and kept in the job."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from flask import Response, abort, request

from webcrawl.dashboard import charts
from webcrawl.dashboard.context import PageData, query, tasks
from webcrawl.dashboard.row_store import Brief, RowStore, View
from webcrawl.dashboard.tables import PAGE_SIZE, page_number, paging
from webcrawl.dashboard.tasks import Result
from webcrawl.repository.catalogue import Row
from webcrawl.results.reports.registry import WITH_AUDIT

_INTERVAL = 10.0
_ROWS_DRAWN = 10_000
PICTURES = {"graph": charts.degrees, "orders": charts.orders, "host-graph": charts.host_graph}


class Finished(NamedTuple):
    path: Path
    remarks: list[str]
    pictures: dict[charts.Look, bytes]

    def open(self) -> closing[RowStore]:
        return closing(RowStore(self.path))


def latest(name: str) -> Result:
    """Return the last result of a report, whose value is `Finished`, and remake it if it is due."""
    return tasks().result(f"report {name}", _version(name), partial(_make, name), _INTERVAL)


def ready(name: str) -> Finished:
    if (result := latest(name)).value is None:
        abort(409, result.error or "This report is still being made. Try again in a moment.")
    return cast(Finished, result.value)


def standing(name: str, result: Result) -> PageData:
    """Return what every page says of the report that it shows."""
    return {
        "remarks": result.value.remarks if result.value else [],
        "problem": result.error,
        "pending": result.is_pending,
        "is_behind": result.version != _version(name),
        "made_at": result.made_at,
    }


def view_asked_for(group: str | None) -> View:
    return View(group, request.args.get("q", "").strip(), request.args.get("sort", ""))


def table_of(finished: Finished | None, view: View) -> PageData:
    """Return the requested page of brief rows, with the counts of all rows and of each group's."""
    groups: dict[str | None, int] = {}
    rows, total, unfiltered = list[Brief](), 0, 0
    if finished:
        with finished.open() as store:
            total, unfiltered = store.count(view), store.count(View(view.group))
            rows = store.briefs(view, (page_number() - 1) * PAGE_SIZE, PAGE_SIZE)
            groups = store.groups
    counts = {name: count for name, count in groups.items() if name}
    sizes = {"unfiltered": unfiltered, "counts": counts, "has_rows": bool(groups)}
    return {"rows": rows, "q": view.text, "sort": view.sort, **paging(total), **sizes}


def download(
    name: str,
    view: View,
    file_name: str,
    write: Callable[[Callable[[], Iterable[Row]]], Iterable[str]],
) -> Response:
    """Stream the rows of a view. `write` is given a function that yields them, at each call."""
    store = RowStore(ready(name).path)

    def lines() -> Iterator[bytes]:
        with closing(store):
            yield from (line.encode(errors="replace") for line in write(partial(store.rows, view)))

    kind = "text/csv" if file_name.endswith(".csv") else "application/json"
    headers: dict[str, Any] = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(lines(), mimetype=kind, headers=headers)


def _version(name: str) -> object:
    minute = WITH_AUDIT[name].depends_on_time and time.time() // 60
    return query().catalogue.last_visit(), query().catalogue.progress()[1], minute


def _make(name: str) -> Finished:
    query().job.reports_dir.mkdir(exist_ok=True)
    path = (query().job.reports_dir / f"{name}.sqlite").resolve()
    (draft := path.with_suffix(f".{os.getpid()}")).unlink(missing_ok=True)
    try:
        remarks = tasks().in_process(report=name, output=str(draft))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    remarks = [remark.partition(" Plot: ")[0] for remark in remarks]  # The page has its own plot.
    with closing(RowStore(path)) as store:
        rows = list(store.rows(View(), most=_ROWS_DRAWN)) if name in PICTURES else []
    return Finished(path, remarks, _Pictures(name, rows))


class _Pictures(dict[charts.Look, bytes]):
    """A report's picture in each look, drawn when it is first asked for."""

    def __init__(self, name: str, rows: list[Row]) -> None:
        self._name, self._rows = name, rows

    def __missing__(self, look: charts.Look) -> bytes:
        if not self._rows:
            abort(404)
        size = (4.4, 3.6) if look.is_narrow else (8, 4.2)
        self[look] = charts.svg(PICTURES[self._name], self._rows, dark=look.is_dark, size=size)
        return self[look]
