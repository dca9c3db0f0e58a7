"""Searching, and the visits that results have had."""

from collections.abc import Iterator
from itertools import pairwise

from flask import Blueprint, abort, g, jsonify, request
from flask.typing import ResponseReturnValue

from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import Facts, catalogue, page, site
from webcrawl.dashboard.tables import page_number
from webcrawl.dashboard.tasks import Result
from webcrawl.fetch.search_engine import SearchEngine
from webcrawl.options.tuning import Tuning
from webcrawl.repository.catalogue import Row
from webcrawl.results.search import clicks
from webcrawl.results.search.index import Index
from webcrawl.results.search.results import search as find
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import try_resolve

routes = Blueprint("search", __name__)

_PER_PAGE, _MOST_PAGES = 10, 100
_REST = 10.0


def index_so_far() -> Index | None:
    """Another process brings it up to date. None until it has been built."""
    if "index" not in g:
        _indexing()
        g.index = Index.as_it_is(site().job, catalogue())
    index: Index | None = g.index
    return index


def _indexing() -> Result:
    tasks = site().tasks
    return tasks.result("index", catalogue().last_visit(), tasks.in_process, _REST)


def _tuning() -> Tuning:
    return Tuning.from_settings(site().job.manifest().settings | dict(site().settings))


@page(routes, "/search", "search.html")
def search() -> Facts:
    query, number, index = (
        request.args.get("q", "").strip(),
        page_number(_MOST_PAGES),
        index_so_far(),
    )
    if index is None and (error := _indexing().error):
        raise UserError(error)
    rows, total = (
        find(index, query, _PER_PAGE, (number - 1) * _PER_PAGE) if index and query else ([], 0)
    )
    return {
        "q": query,
        "pending": index is None,
        "is_behind": bool(index and index.ledger.is_behind(catalogue())),
        "results": [row | {"pieces": list(_pieces(row))} for row in rows],
        "total": total,
        "page": number,
        "pages": min(max(-(-total // _PER_PAGE), 1), _MOST_PAGES),
        "has_searxng": bool(_tuning().searxng_url),
    }


def _pieces(row: Row) -> Iterator[str]:
    """The snippet, with every second piece a word of the query."""
    ends = [0, *(end for place in row["highlights"] for end in place), None]
    return (row["snippet"][start:end] for start, end in pairwise(ends))


@page(routes, "/search/web", "web.html")
def web() -> Facts:
    """It is asked for apart, so that our results need not wait for it."""
    query, tuning = request.args.get("q", "").strip(), _tuning()
    if not (tuning.searxng_url and query):
        abort(404, "This needs a query, and a dashboard that was given WEBCRAWL_SEARXNG_URL.")
    engine = SearchEngine(tuning.searxng_url, {"User-Agent": tuning.user_agent}, tuning.ca_file)
    try:
        found, problem = engine.first_page(query)[:_PER_PAGE], None
    except UserError as error:
        found, problem = [], str(error)
    rows = [row | {"is_known": _is_fetched(row["url"])} for row in found]
    return {"q": query, "results": rows, "problem": problem}


def _is_fetched(url: str) -> bool:
    state = catalogue().state(canonical_key(url))
    return bool(state and state["visit"])


@routes.post("/api/visit")
def visit() -> ResponseReturnValue:
    given = request.get_json(silent=True)
    url = try_resolve(str(given.get("url"))) if isinstance(given, dict) else None
    key, index = canonical_key(url) if url else "", index_so_far()
    if not (url and (catalogue().state(key) or (index and index.ledger.anchors(key)))):
        abort(404, "That URL is not in the job.")
    return jsonify(url=url, visits=clicks.count_click(site().job, url))


@page(routes, "/visited", "visited.html")
def visited() -> Facts:
    return {"sites": clicks.visited_sites(site().job)}
