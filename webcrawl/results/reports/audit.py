"""The reports on a crawl's seeds, redirects, orphans, refusals and hosts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.frontier.contract import Store
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.results.pages import present_links, present_listings
from webcrawl.results.reports.answers import Answers
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of

_BLOCKING = (401, 403, 429, 451)
_REFUSED = "FROM urls WHERE outcome = 'refused' AND role IN ('page', 'asset')"


def seeds(urls: Sequence[str], catalogue: Catalogue) -> Iterator[Row]:
    answers = Answers(catalogue)
    for url in urls:
        way = answers.way_from(key := canonical_key(url))
        end = answers.errors.get(way.end) or catalogue.state(way.end) or {}
        problem = answers.problem_with(key)
        yield {
            "state": _state_of_seed(end, is_dead=bool(problem), has_moved=bool(way.urls)),
            "status": end.get("status"),
            "reason": Reason.REDIRECT_LOOP.value if way.is_loop else end.get("reason"),
            "url": url,
            "moved_to": way.urls[-1] if way.urls and not way.is_loop else None,
        }


def _state_of_seed(end: Row, *, is_dead: bool, has_moved: bool) -> str:
    is_barred = end.get("reason") in (Reason.ROBOTS_TXT, Reason.PRIVATE_ADDRESS)
    if end.get("status") in _BLOCKING or (is_barred and end["outcome"] == Outcome.REFUSED):
        return "blocked"
    if is_dead or has_moved:
        return "dead" if is_dead else "moved"
    return "queued" if end.get("outcome") in (None, Outcome.QUEUED) else "ok"


def redirects(catalogue: Catalogue) -> list[Row]:
    """Loops first, and then the longest chains."""
    answers, rows = Answers(catalogue), []
    for key, first in answers.redirects.items():
        way = answers.way_from(key)
        end = {} if way.is_loop else answers.errors.get(way.end) or catalogue.state(way.end) or {}
        facts = {"hops": len(way.urls), "loop": way.is_loop, "status": first["status"]}
        ends = {"ends": end.get("outcome"), "final_status": end.get("status")}
        rows.append({**facts, **ends, "url": first["url"], "chain": tuple(way.urls)})
    return sorted(rows, key=lambda row: (not row["loop"], -row["hops"], row["url"]))


def orphans(catalogue: Catalogue, seed_urls: Sequence[str]) -> Iterator[Row]:
    listed = {
        one.key: (one.url, by) for by, one in present_listings(catalogue) if not one.is_sitemap
    }
    answers = Answers(catalogue)

    def reach(key: str) -> None:
        for passed in [key, *map(canonical_key, answers.way_from(key).urls)]:
            listed.pop(passed, None)

    for seed in seed_urls:
        reach(canonical_key(seed))
    for source, link in present_links(catalogue):
        if (link.key in listed or link.key in answers.redirects) and link.key != canonical_key(
            source
        ):
            reach(link.key)
    for key, (url, sitemap) in sorted(listed.items()):
        state = catalogue.state(key) or {}
        outcome = state.get("outcome", Outcome.QUEUED.value)
        yield {"outcome": outcome, "status": state.get("status"), "url": url, "sitemap": sitemap}


def refusals(catalogue: Catalogue, reason: str | None) -> Iterator[Row]:
    sql = f"SELECT reason, url, parent, detail {_REFUSED} AND coalesce(reason = ?, 1)"
    return catalogue.select(f"{sql} ORDER BY reason, key", reason)


def refusals_by_reason(catalogue: Catalogue) -> Iterator[Row]:
    sql = f"SELECT count(*) AS urls, reason, min(url) AS example {_REFUSED} GROUP BY reason"
    for row in catalogue.select(f"{sql} ORDER BY urls DESC, reason"):
        yield row | {"meaning": Reason(row["reason"]).meaning}


def hosts(catalogue: Catalogue, store: Store | None) -> list[Row]:
    """Those with the most pages first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for key, role, outcome in catalogue.tuples("SELECT key, role, outcome FROM urls"):
        if role in ("page", "asset"):
            counts[host_of(key)][outcome if role == "page" else "assets"] += 1
    for url, size in catalogue.tuples("SELECT url, size FROM visits"):
        counts[host_of(url)].update(requests=1, bytes=size)
    names = [o.value for o in Outcome if o not in (Outcome.QUEUED, Outcome.CONFIRMED)]
    rows: list[Row] = []
    for host, count in counts.items():
        state = store.host(host) if store else None
        totals = {name: count[name] for name in (*names, "assets", "requests", "bytes")}
        waiting = {"queued": state.queued if state else 0, "held": (state and state.hold) or None}
        rows.append({"host": host, **totals, **waiting})
    return sorted(rows, key=lambda row: (-row["stored"], -row["refused"], row["host"]))
