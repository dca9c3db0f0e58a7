"""The audit's pages: its summary, one check, and one URL."""

from collections.abc import Callable, Iterable

from flask import Blueprint, Response, abort, request

from webcrawl.dashboard import reporting
from webcrawl.dashboard.context import PageData, page, query
from webcrawl.dashboard.row_store import Brief, View
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit.checks import Check
from webcrawl.results.audit.formats import as_csv, verdict
from webcrawl.results.tables import Section, json_lines
from webcrawl.urls.seeds import Seeds

routes = Blueprint("audit", __name__)

_NAME = "audit"
_PAGES_SHOWN = 5
_MOST_GAPS, _MOST_AT_A_URL = 20, 500


def _described(check: Check) -> Row:
    return {"check": check.value, "severity": check.severity, "why": check.why, "mend": check.mend}


def _abridged(brief: Brief) -> Row:
    pages = {"pages": brief.row["pages"][:_PAGES_SHOWN], "pages_total": brief.lengths["pages"]}
    return brief.row | pages | {"id": brief.id}


@page(routes, "/audit", "audit.html")
def summary() -> PageData:
    result, counts = reporting.latest(_NAME), {}
    gaps: list[Row] = []
    if result.value:
        with result.value.open() as store:
            counts = {check: store.groups[check] for check in Check if check in store.groups}
            gaps = [
                row
                for c in (Check.INCOMPLETE_CRAWL, Check.NOT_CHECKED)
                for row in store.rows(View(c), _MOST_GAPS)
            ]
    return {
        **reporting.standing(_NAME, result),
        "verdict": verdict(counts),
        "checks": [_described(check) | {"found": count} for check, count in counts.items()],
        "passed": [check.value for check in Check if check not in counts and result.value],
        "gaps": [{"severity": row["severity"], "detail": row["detail"]} for row in gaps],
    }


@page(routes, "/audit/url", "audit_url.html")
def of_url() -> PageData:
    asked, seeds, result = request.args.get("url", "").strip(), Seeds(), reporting.latest(_NAME)
    url = seeds.urls[0] if seeds.add(asked) else None
    rows = findings_at(url) if url else []
    state = query().catalogue.state(query().catalogue.key_of(url)) if url else None
    found = {"url": url, "was_fetched": bool(state and state["visit"]), "rows": rows}
    return {"asked": asked, **found, **reporting.standing(_NAME, result)}


def findings_at(url: str) -> list[Row]:
    """Return the rows that are about a URL, and those that lie in its page, which say `is_here`."""
    if (finished := reporting.latest(_NAME).value) is None:
        return []
    state = query().catalogue.state(key := query().catalogue.key_of(url))
    names = {url, key, state["url"] if state else url}
    found, order = {}, list(Check)
    with finished.open() as store:
        for row in (row for name in names for row in store.naming(name, _MOST_AT_A_URL)):
            is_target = row["url"] in names and row["pages"] and not row["shared"]
            texts = [page["text"] for page in row["pages"] if page["url"] in names and page["text"]]
            brief = Brief.of(row)
            found[brief.id] = _abridged(brief) | {"is_here": not is_target, "texts": texts}
    return sorted(found.values(), key=lambda row: order.index(row["check"]))


@page(routes, "/audit/<name>", "audit_check.html")
def check(name: str) -> PageData:
    result = reporting.latest(_NAME)
    table = reporting.table_of(result.value, reporting.view_asked_for(_check(name)))
    table["rows"] = list(map(_abridged, table["rows"]))
    return _described(_check(name)) | reporting.standing(_NAME, result) | table


def _check(name: str) -> Check:
    return Check(name) if name in list(Check) else abort(404, f"There is no check called {name}.")


@routes.get("/audit.<any(csv, json):form>")
def download(form: str) -> Response:
    def write(rows: Callable[[], Iterable[Row]]) -> Iterable[str]:
        return as_csv(rows()) if form == "csv" else json_lines([Section((), rows())])

    name = request.args.get("check")
    view = reporting.view_asked_for(name and _check(name))
    return reporting.download(_NAME, view, f"{name or _NAME}.{form}", write)
