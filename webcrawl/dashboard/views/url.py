"""The page for one URL."""

from flask import Blueprint, request

from webcrawl.dashboard.context import PageData, catalogue, page, served, store_if_any
from webcrawl.dashboard.views.search import index_so_far
from webcrawl.repository.catalogue import Row
from webcrawl.repository.log import links
from webcrawl.results.commands import Commands
from webcrawl.results.explain import explain
from webcrawl.results.reports.changes import diff_of, lines_of
from webcrawl.results.story import details_of
from webcrawl.urls.resolve import host_of
from webcrawl.urls.seeds import Seeds

routes = Blueprint("url", __name__)

_MOST_LINKS = 200
_MOST_TEXT = 100_000
_MOST_LINES_COMPARED = 800
_QUEUE_SEARCHED = 20_000
_OF_A_VISIT = ("id", "fetched_at", "run", "change", "outcome", "status", "reason")


@page(routes, "/url", "url.html")
def url() -> PageData:
    asked, seeds = request.args.get("url", "").strip(), Seeds()
    if not seeds.add(asked):
        return {"asked": asked, "url": None}
    job, address = served().job, seeds.urls[0]
    story = explain(address, catalogue(), store_if_any(), _MOST_LINKS, _QUEUE_SEARCHED)
    versions = [visit for visit in story.visits if visit["text"] or visit["title"]]
    shown = _chosen(versions, story.state.get("visit") if story.state else None)
    before = versions[versions.index(shown) - 1] if shown and shown is not versions[0] else None
    index, outward = index_so_far(), list(links(shown["links"])) if shown else []
    return {
        "asked": asked,
        "url": address,
        "host": host_of(address),
        "is_known": bool(story.state or story.visits),
        "title": shown and shown["title"],
        "facts": [
            (n, v)
            for n, v in details_of(story, Commands(job, job.manifest()))
            if v and n not in ("visit", "original of", "title") and (n, v) != ("key", address)
        ],
        "version": shown and shown["id"],
        "text": shown and (shown["text"] or "")[:_MOST_TEXT],
        "diff": _diff(before, shown) if before and shown else None,
        "visits": [
            {name: visit[name] for name in _OF_A_VISIT} | {"is_version": visit in versions}
            for visit in reversed(story.visits)
        ],
        "duplicates": story.duplicates,
        "links_out": [{"url": link.url, "text": link.text} for link in outward[:_MOST_LINKS]],
        "links_out_total": len(outward),
        "links_in": index.sources(story.key, _MOST_LINKS) if index else None,
    }


def _chosen(versions: list[Row], present: int | None) -> Row | None:
    by_id = {visit["id"]: visit for visit in versions}
    return by_id.get(request.args.get("version", present, int)) or next(reversed(versions), None)


def _diff(before: Row, after: Row) -> str:
    return diff_of(lines_of(before), lines_of(after), _MOST_LINES_COMPARED)
