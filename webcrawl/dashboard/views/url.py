"""The page for one URL."""

from contextlib import nullcontext

from flask import Blueprint, request

from webcrawl.core.outcomes import Outcome, Role
from webcrawl.dashboard import reporting
from webcrawl.dashboard.context import PageData, page, query, store_if_any
from webcrawl.dashboard.views.search import index_so_far
from webcrawl.repository.catalogue import Row
from webcrawl.repository.links import unpack_links
from webcrawl.results.commands import Commands
from webcrawl.results.explain import Explanation
from webcrawl.results.reports.changes import diff_of, lines_of
from webcrawl.results.search.index import Index
from webcrawl.urls.resolve import host_of
from webcrawl.urls.seeds import Seeds

routes = Blueprint("url", __name__)

_MOST_LINKS, _ALL = 200, 10**7
_MOST_TEXT = 100_000
_MOST_LINES_COMPARED = 800
_QUEUE_SEARCHED = 20_000
_SHOWN_APART = ("visit", "original of", "title")  # The page has other places for these details.
_OF_A_VISIT = ("id", "fetched_at", "run", "change", "outcome", "status", "reason")


@page(routes, "/url", "url.html")
def url() -> PageData:
    asked, seeds = request.args.get("url", "").strip(), Seeds()
    if not seeds.add(asked):
        return {"asked": asked, "url": None}
    job, address = query().job, seeds.urls[0]
    most = _ALL if "all" in request.args else _MOST_LINKS
    found = Explanation(address, query().catalogue, store_if_any(), most, _QUEUE_SEARCHED)
    versions = [visit for visit in found.visits if visit["text"] or visit["title"]]
    shown = _chosen(versions, found.state.get("visit") if found.state else None)
    before = versions[versions.index(shown) - 1] if shown and shown is not versions[0] else None
    details = [pair for pair in found.details(Commands(job)) if pair != ("key", address)]
    index = index_so_far()
    outward = list(unpack_links(shown["links"], shown["key"])) if shown else []
    return {
        "asked": asked,
        "url": address,
        "host": host_of(address),
        "is_known": bool(found.state or found.visits),
        "title": shown and shown["title"],
        "facts": [(n, v) for n, v in details if v and n not in _SHOWN_APART],
        "version": shown and shown["id"],
        "text": shown and (shown["text"] or "")[:_MOST_TEXT],
        "diff": _diff(before, shown) if before and shown else None,
        "visits": [
            {name: visit[name] for name in _OF_A_VISIT} | {"is_version": visit in versions}
            for visit in reversed(found.visits)
        ],
        "duplicates": found.duplicates,
        "links_out": [{"url": link.url, "text": link.text} for link in outward[:most]],
        "links_out_total": len(outward),
        "links_in": _links_in(found, index, most),
        "most": most,
        "original": found.state and found.state.get("duplicate_of"),
    }


def _links_in(found: Explanation, index: Index | None, most: int) -> list[str] | None:
    """Return the pages that lead to a URL, or None while they are being found.

    The index knows only links. The audit knows what uses an image or another file that is broken,
    and of any other file the crawl has noted the first page.
    """
    if not (found.state and found.state.get("role") == Role.ASSET):
        return index.sources(found.key, most) if index else None
    pages = [found.state["parent"]]
    if found.state["outcome"] != Outcome.STORED:
        if (audit := reporting.latest("audit")).is_pending:
            return None
        with audit.value.open() if audit.value else nullcontext() as store:
            for row in store.naming(found.key, _MOST_LINKS) if store else ():
                pages += [page["url"] for page in row["pages"] if row["url"] == found.key]
    return list(dict.fromkeys(filter(None, pages)))[:most]


def _chosen(versions: list[Row], present: int | None) -> Row | None:
    by_id = {visit["id"]: visit for visit in versions}
    return by_id.get(request.args.get("version", present, int)) or next(reversed(versions), None)


def _diff(before: Row, after: Row) -> str:
    return diff_of(lines_of(before), lines_of(after), _MOST_LINES_COMPARED)
