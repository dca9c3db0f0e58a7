"""The pages for the reports."""

from collections.abc import Callable, Iterable

from flask import Blueprint, Response, abort, request

from webcrawl.dashboard import charts, reporting
from webcrawl.dashboard.context import PageData, page
from webcrawl.dashboard.row_store import LONGEST_LIST, Brief
from webcrawl.dashboard.tables import PAGE_SIZE, page_number, paging
from webcrawl.repository.catalogue import Row
from webcrawl.results.reports.registry import GROUPS, REPORTS, WITH_AUDIT, Report
from webcrawl.results.tables import Section, csv_lines, json_lines

routes = Blueprint("reports", __name__)


def _known(name: str) -> Report:
    return REPORTS.get(name) or abort(404, f"There is no report called {name}.")


@page(routes, "/reports", "reports.html")
def reports() -> PageData:
    groups = {title: {n: REPORTS[n].about for n in group} for title, group in GROUPS.items()}
    return {"groups": groups, "guides": {name: one.guide for name, one in REPORTS.items()}}


@page(routes, "/reports/<name>", "report.html")
def report(name: str) -> PageData:
    entry, result, sections = _known(name), reporting.latest(name), []
    if result.value and entry.grouped_by == "section":  # Each has columns of its own.
        with result.value.open() as store:
            sections = list(filter(None, store.groups))
    section = request.args.get("section", next(iter(sections), None)) or None
    table = reporting.table_of(result.value, reporting.view_asked_for(section))
    return {
        "name": name,
        "about": entry.about,
        "guide": entry.guide,
        **reporting.standing(name, result),
        "is_cut": False,
        "sections": sections,
        "section": section,
        "has_picture": name in reporting.PICTURES and table["has_rows"],
        **table,
        "rows": list(map(_abridged, table["rows"])),
        "row_ids": [brief.id for brief in table["rows"]],
        "longest_list": LONGEST_LIST,
    }


def _abridged(brief: Brief) -> Row:
    row = {name: value for name, value in brief.row.items() if name != "section"}
    for name, length in brief.lengths.items():
        row[name] += [f"and {length - LONGEST_LIST:,} more"] * (length > LONGEST_LIST)
    return row


@page(routes, "/reports/<name>/<int(signed=True):id_>/<column>", "list.html")
def whole_list(name: str, id_: int, column: str) -> PageData:
    """Show all of a list of which a report's or the audit's page has only the start."""
    if name not in WITH_AUDIT:
        abort(404, f"There is no report called {name}.")
    with reporting.ready(name).open() as store:
        row = store.row(id_) if abs(id_) < 2**63 else None
    if row is None or not isinstance(members := row.get(column), list):
        abort(404, "The report has been made again, and no longer has that row.")
    start = (page_number() - 1) * PAGE_SIZE
    subject = row["detail"] if row.get("shared") else row.get("url")
    shown = {"name": name, "column": column, "subject": subject}
    return shown | {"members": members[start : start + PAGE_SIZE], **paging(len(members))}


@routes.get("/reports/<name>.<any(csv, json):form>")
def download(name: str, form: str) -> Response:
    def write(rows: Callable[[], Iterable[Row]]) -> Iterable[str]:
        if form == "json":
            return json_lines([Section((), rows())])
        columns = dict.fromkeys(column for row in rows() for column in row)
        return csv_lines([Section(list(columns), rows())])

    _known(name)
    view = reporting.view_asked_for(request.args.get("section"))
    return reporting.download(name, view, f"{name}.{form}", write)


@routes.get("/reports/<name>.svg")
def picture(name: str) -> Response:
    _known(name)
    drawn = reporting.ready(name).pictures[charts.Look.of(request.args)]
    return Response(drawn, mimetype="image/svg+xml")
