"""The reports on a crawl's seeds, redirects, orphans, refusals and hosts."""

from collections import Counter, defaultdict

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.core.terminal import counted
from webcrawl.repository.catalogue import Row
from webcrawl.results.pages import present_links, present_listings
from webcrawl.results.query import Query
from webcrawl.results.reports.answers import Answers
from webcrawl.urls.resolve import host_of
from webcrawl.urls.session_ids import key_alone

_BLOCKING = (401, 403, 429, 451)
_REFUSED = "FROM urls WHERE outcome = 'refused' AND role IN ('page', 'asset')"


def seeds(query: Query) -> None:
    answers = Answers(query.catalogue)
    rows = [_seed(url, answers) for url in query.job.manifest().seeds]
    query.write(("state", "status", "reason", "url", "moved_to"), rows)
    states = Counter(row["state"] for row in rows).most_common()
    query.say(f"{counted(len(rows), 'seed')}: {', '.join(f'{n:,} {s}' for s, n in states)}.")


def _seed(url: str, answers: Answers) -> Row:
    route = answers.route_from(key := key_alone(url))
    end = answers.last_answer(route.end)
    is_barred = end.get("reason") in (Reason.ROBOTS_TXT, Reason.PRIVATE_ADDRESS)
    if end.get("status") in _BLOCKING or (is_barred and end["outcome"] == Outcome.REFUSED):
        state = "blocked"
    elif answers.problem_with(key):
        state = "dead"
    elif route.urls:
        state = "moved"
    else:
        state = "queued" if end.get("outcome") in (None, Outcome.QUEUED) else "ok"
    return {
        "state": state,
        "status": end.get("status"),
        "reason": Reason.REDIRECT_LOOP.value if route.is_loop else end.get("reason"),
        "url": url,
        "moved_to": route.urls[-1] if route.urls and not route.is_loop else None,
    }


def redirects(query: Query) -> None:
    """List the redirects with loops first, and then the longest chains."""
    answers, rows, sources = Answers(query.catalogue), [], defaultdict(set)
    for source, link in present_links(query.catalogue) if query.form == "json" else ():
        if link.key in answers.redirects:
            sources[link.key].add(source)
    for key, first in answers.redirects.items():
        route = answers.route_from(key)
        end = {} if route.is_loop else answers.last_answer(route.end)
        start = {"hops": len(route.urls), "loop": route.is_loop, "status": first["status"]}
        ends = {"ends": end.get("outcome"), "final_status": end.get("status")}
        way = {"url": first["url"], "chain": tuple(route.urls), "linked_from": sorted(sources[key])}
        rows.append({**start, **ends, **way})
    rows.sort(key=lambda row: (not row["loop"], -row["hops"], row["url"]))
    query.write(("hops", "loop", "status", "ends", "final_status", "url"), rows, block="chain")
    loops = sum(row["loop"] for row in rows)
    query.say(f"{counted(len(rows), 'redirect')}, of which {loops:,} never end.")


def orphans(query: Query) -> None:
    catalogue, answers, rows = query.catalogue, Answers(query.catalogue), []
    listings = present_listings(catalogue)
    unreached = {one.key: (one.url, sitemap) for sitemap, one in listings if not one.is_sitemap}

    def reach(key: str) -> None:
        for passed in [key, *map(key_alone, answers.route_from(key).urls)]:
            unreached.pop(passed, None)

    for seed in query.job.manifest().seeds:
        reach(key_alone(seed))
    for source, link in present_links(catalogue):
        may_matter = link.key in unreached or link.key in answers.redirects
        if may_matter and link.key != key_alone(source):
            reach(link.key)
    for key, (url, sitemap) in sorted(unreached.items()):
        state = catalogue.state(key) or {"outcome": Outcome.QUEUED.value, "status": None}
        rows.append({n: state[n] for n in ("outcome", "status")} | {"url": url, "sitemap": sitemap})
    query.write(("outcome", "status", "url", "sitemap"), rows)
    query.say(f"{counted(len(rows), 'orphan')}.")
    query.warn_if_incomplete("the crawl is incomplete, so their links may be still to come.")


def refused(query: Query, reason: str | None) -> None:
    """List the refused URLs. A table only counts them by reason, unless a `reason` is given."""
    if query.form == "table" and not reason:
        sql = f"SELECT count(*) AS urls, reason, min(url) AS example {_REFUSED} GROUP BY reason"
        counts = query.catalogue.select(f"{sql} ORDER BY urls DESC, reason")
        rows = (row | {"meaning": Reason(row["reason"]).meaning} for row in counts)
        query.write(("urls", "reason", "meaning", "example"), rows)
    else:
        sql = f"SELECT reason, url, parent, detail {_REFUSED} AND coalesce(reason = ?, 1)"
        urls = query.catalogue.select(f"{sql} ORDER BY reason, key", reason)
        query.write(("reason", "url", "parent", "detail"), urls)
    query.say(f"{counted(query.catalogue.outcomes().get('refused', 0), 'page')} refused in all.")


def hosts(query: Query) -> None:
    """List the hosts, those with the most stored pages first."""
    store = query.frontier()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for key, role, outcome in query.catalogue.tuples("SELECT key, role, outcome FROM urls"):
        if role in ("page", "asset"):
            counts[host_of(key)][outcome if role == "page" else "assets"] += 1
    for url, size in query.catalogue.tuples("SELECT url, size FROM visits"):
        counts[host_of(url)].update(requests=1, bytes=size)
    names = [o.value for o in Outcome if o not in (Outcome.QUEUED, Outcome.CONFIRMED)]
    rows: list[Row] = []
    for host, count in counts.items():
        state = store.host(host) if store else None
        totals = {name: count[name] for name in (*names, "assets", "requests", "bytes")}
        waiting = {"queued": state.queued if state else 0, "held": (state and state.hold) or None}
        rows.append({"host": host, **totals, **waiting})
    rows.sort(key=lambda row: (-row["stored"], -row["refused"], row["host"]))
    query.write(list(rows[0]) if rows else ["host"], rows)
    query.say(f"{counted(len(rows), 'host')}.")
