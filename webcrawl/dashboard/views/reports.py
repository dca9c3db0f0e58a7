"""The pages for the reports. Each report is made in the background, and kept in the job."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from flask import Blueprint, Response, abort, request, send_file

from webcrawl.dashboard import charts
from webcrawl.dashboard.context import PageData, page, query, tasks
from webcrawl.dashboard.tables import paged
from webcrawl.dashboard.tasks import Result
from webcrawl.repository.catalogue import Row
from webcrawl.results.reports.registry import GROUPS, REPORTS
from webcrawl.results.tables import Section, csv_lines

routes = Blueprint("reports", __name__)

_MOST_ROWS = 10_000  # A page can sort this many. A download has all.
_LONGEST_LIST = 8
_INTERVAL = 10.0

_PICTURES = {"graph": charts.degrees, "orders": charts.orders, "host-graph": charts.host_graph}


class Finished(NamedTuple):
    """A finished report. The file at `path` has all its rows."""

    rows: list[Row]
    remarks: list[str]
    path: Path
    pictures: list[bytes]  # The first is for the light theme, and the second for the dark one.


def report_rows(name: str) -> Result:
    if name not in REPORTS:
        abort(404, f"There is no report called {name}.")
    return tasks().result(f"report {name}", _version(name), partial(_make, name), _INTERVAL)


def _version(name: str) -> object:
    minute = REPORTS[name].depends_on_time and time.time() // 60
    return query().catalogue.last_visit(), query().catalogue.progress()[1], minute


def _make(name: str) -> Finished:
    query().job.reports_dir.mkdir(exist_ok=True)
    path = (query().job.reports_dir / f"{name}.json").resolve()
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        remarks = tasks().in_process(report=name, output=str(draft))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    remarks = [remark.partition(" Plot: ")[0] for remark in remarks]  # The page has its own plot.
    rows = list(islice(_rows_in(path), _MOST_ROWS))
    themes = (False, True) if rows and name in _PICTURES else ()
    pictures = [charts.svg(_PICTURES[name], rows, dark=dark, size=(8, 4.2)) for dark in themes]
    return Finished(rows, remarks, path, pictures)


def _rows_in(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8") as file:  # The file has one row on each line.
        yield from (json.loads(line.rstrip(",\n")) for line in file if line.startswith("{"))


def _ready(name: str) -> Finished:
    if (result := report_rows(name)).value is None:
        abort(409, result.error or "This report is still being made. Try again in a moment.")
    return cast(Finished, result.value)


@page(routes, "/reports", "reports.html")
def reports() -> PageData:
    groups = {title: {n: REPORTS[n].about for n in group} for title, group in GROUPS.items()}
    return {"groups": groups}


@page(routes, "/reports/<name>", "report.html")
def report(name: str) -> PageData:
    result = report_rows(name)
    rows, remarks = result.value[:2] if result.value else ([], [])
    sections = list(dict.fromkeys(row["section"] for row in rows if "section" in row))
    section = request.args.get("section", next(iter(sections), None))
    wanted = request.args.get("q", "").strip()
    table = paged([row for row in rows if row.get("section") == section and _has(row, wanted)])
    table["rows"] = [
        {n: _abridged(v) for n, v in row.items() if n != "section"} for row in table["rows"]
    ]
    return {
        "name": name,
        "about": REPORTS[name].about,
        "remarks": remarks,
        "problem": result.error,
        "pending": result.is_pending,
        "is_behind": result.version != _version(name),
        "q": wanted,
        "made_at": result.made_at,
        "is_cut": len(rows) == _MOST_ROWS,
        "sections": sections,
        "section": section,
        "has_rows": bool(rows),
        "has_picture": name in _PICTURES and bool(rows),
        **table,
    }


def _has(row: Row, text: str) -> bool:
    return not text or text.casefold() in str([*row.values()]).casefold()


def _abridged(value: object) -> object:
    if isinstance(value, list) and (more := len(value) - _LONGEST_LIST) > 0:
        return [*value[:_LONGEST_LIST], f"and {more:,} more"]
    return value


@routes.get("/reports/<name>.json")
def as_json(name: str) -> Response:
    return send_file(_ready(name).path, "application/json", as_attachment=True)


@routes.get("/reports/<name>.csv")
def as_csv(name: str) -> Response:
    ready = _ready(name)
    columns = list(dict.fromkeys(column for row in ready.rows for column in row))
    lines = csv_lines([Section(columns, _rows_in(ready.path))])
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(lines, mimetype="text/csv", headers=headers)


@routes.get("/reports/<name>.svg")
def picture(name: str) -> Response:
    pictures = _ready(name).pictures or abort(404)
    return Response(pictures["dark" in request.args], mimetype="image/svg+xml")
