"""The page that compares the texts of two URLs, such as a duplicate and its original."""

from flask import Blueprint, abort, request

from webcrawl.dashboard.context import PageData, page, query
from webcrawl.repository.catalogue import Row
from webcrawl.results.reports.changes import diff_of, lines_of
from webcrawl.urls.routes import resolve_with_route

routes = Blueprint("compare", __name__)

_MOST_LINES = 2000


@page(routes, "/compare", "compare.html")
def compare() -> PageData:
    one, other = (_stored(request.args.get(name, "")) for name in "ab")
    lines, other_lines = lines_of(one), lines_of(other)
    return {
        "a": one["url"],
        "b": other["url"],
        "lines": len(lines),
        "shared_lines": sum(map(set(other_lines).__contains__, lines)),
        "diff": diff_of(lines, other_lines, _MOST_LINES),
    }


def _stored(text: str) -> Row:
    url, catalogue = resolve_with_route(text.strip()), query().catalogue
    state = catalogue.state(catalogue.key_of(url)) if url else None
    if not (state and (state["text"] or state["title"])):
        abort(404, f"The job has no text of {text or 'that URL'}.")
    return state
