"""The search page, and the counts of how often its results were opened."""

from typing import cast

from flask import Blueprint, abort, g, jsonify, request
from flask.typing import ResponseReturnValue

from webcrawl.core.errors import UserError
from webcrawl.dashboard.context import PageData, page, query, tasks
from webcrawl.dashboard.tables import page_number
from webcrawl.dashboard.tasks import Result
from webcrawl.fetch.search_engine import SearchEngine
from webcrawl.options.tuning import Tuning
from webcrawl.results.search import clicks
from webcrawl.results.search.index import Index
from webcrawl.results.search.query import excluded_words
from webcrawl.results.search.results import search as find
from webcrawl.results.search.snippets import split_at
from webcrawl.results.search.spelling import suggestion
from webcrawl.urls.routes import resolve_with_route

routes = Blueprint("search", __name__)

_PER_PAGE, _MOST_PAGES = 10, 100
_INTERVAL = 10.0


def index_so_far() -> Index | None:
    """Return the index as it is, or None until it is built. Another process updates it."""
    if "index" not in g:
        _indexing()
        g.index = Index.as_it_is(query().job, query().catalogue)
    return cast(Index | None, g.index)


def _indexing() -> Result:
    return tasks().result("index", query().catalogue.last_visit(), tasks().in_process, _INTERVAL)


def _tuning() -> Tuning:
    return Tuning.from_settings(query().job.manifest().settings | dict(query().settings))


@page(routes, "/search", "search.html")
def search() -> PageData:
    words, number = request.args.get("q", "").strip(), page_number(_MOST_PAGES)
    index, skip = index_so_far(), (number - 1) * _PER_PAGE
    if index is None and (error := _indexing().error):
        raise UserError(error)
    rows, total = find(index, words, _PER_PAGE, skip) if index and words else ([], 0)
    is_behind = bool(index and index.is_behind)
    # A running crawl keeps the index behind for good, so its searches cannot wait for it.
    may_come = is_behind and words and not (total or query().job.is_running() or _indexing().error)
    return {
        "q": words,
        "pending": index is None or bool(may_come),
        "is_behind": is_behind,
        "suggestion": suggestion(index, words) if index and not may_come else None,
        "excluded": excluded_words(words),
        "results": [row | {"pieces": split_at(row["snippet"], row["highlights"])} for row in rows],
        "total": total,
        "page": number,
        "pages": min(max(-(-total // _PER_PAGE), 1), _MOST_PAGES),
        "has_searxng": bool(_tuning().searxng_url),
    }


@page(routes, "/search/web", "web.html")
def web() -> PageData:
    """Show SearXNG's results, which load separately so that ours need not wait for them."""
    words, tuning = request.args.get("q", "").strip(), _tuning()
    if not (tuning.searxng_url and words):
        abort(404, "This needs a query, and a dashboard that was given WEBCRAWL_SEARXNG_URL.")
    engine = SearchEngine(tuning.searxng_url, {"User-Agent": tuning.user_agent}, tuning.ca_file)
    try:
        found, problem = engine.first_page(words)[:_PER_PAGE], None
    except UserError as error:
        found, problem = [], str(error)
    rows = [row | {"is_known": _is_fetched(row["url"])} for row in found]
    return {"q": words, "results": rows, "problem": problem}


def _is_fetched(url: str) -> bool:
    state = query().catalogue.state(query().catalogue.key_of(url))
    return bool(state and state["visit"])


@routes.post("/api/visit")
def visit() -> ResponseReturnValue:
    given = request.get_json(silent=True)
    url = resolve_with_route(str(given.get("url"))) if isinstance(given, dict) else None
    key, index = query().catalogue.key_of(url) if url else "", index_so_far()
    if not (url and (query().catalogue.state(key) or (index and index.state.anchors(key)))):
        abort(404, "That URL is not in the job.")
    return jsonify(url=url, visits=clicks.count_click(query().job, url))


@page(routes, "/visited", "visited.html")
def visited() -> PageData:
    return {"sites": clicks.visited_sites(query().job)}
