"""Many hosts to be polite to: how much of what politeness allows is fetched?"""

import math
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path

from benchmarks import peers
from benchmarks.measure import ROUNDS, Run, spread, table, watched
from benchmarks.servers import redis_server
from benchmarks.web import Hit, Web, serving

_DELAY = 1.0
_POLITE_WINDOW = 60.0  # seconds that count, from the first request
_WIDE_WINDOW = 40.0
_START_UP = 5.0
_TWO_WORKERS = "redis, two workers"


def crawl(web: Web, crawler: str, window: float) -> tuple[Run, list[Hit]]:
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as redis:
        (seeds := Path(work, "seeds.txt")).write_text("\n".join(web.seeds))
        words = ["crawl", seeds, "--job", Path(work, "job")]
        stock = [sys.executable, "-m", "benchmarks.stock", seeds]
        program = peers.released() if crawler == peers.RELEASE else ["webcrawl"]
        shared = [*program, *words, "-s", f"REDIS_URL={redis}"]
        command = {
            "redis": shared,
            _TWO_WORKERS: [*shared, "--workers=2"],
            "stock Scrapy": stock,
            "scrapy-redis": [*stock, redis],
        }.get(crawler, [*program, *words])
        with serving(web) as log:
            run = watched(command, stop_after=window + _START_UP)
    if log[0].arrived - run.started > _START_UP:
        sys.exit(f"{crawler} took too long to start.")
    return run, [hit for hit in log if hit.arrived < log[0].arrived + window]


def too_early(log: list[Hit]) -> int:
    by_host = defaultdict(list)
    for hit in log:
        by_host[hit.host].append(hit)
    pairs = (pair for hits in by_host.values() for pair in pairwise(hits))
    return sum(later.arrived - earlier.answered < _DELAY for earlier, later in pairs)


def _share_of_allowed(web: Web, log: list[Hit]) -> float:
    return len(log) / (math.ceil(_POLITE_WINDOW / (_DELAY + web.latency)) * web.hosts)


def _in_turns(
    web: Web, crawlers: list[str], window: float
) -> dict[str, list[tuple[Run, list[Hit]]]]:
    runs = defaultdict(list)
    for crawler in crawlers * ROUNDS:
        runs[crawler].append(crawl(web, crawler, window))
    return runs


def polite() -> None:
    """100 hosts whose pages link to 300 each, and then the same with every tenth in trouble."""
    web = Web(hosts=100, pages=301, links=0, menu=300, latency=0.05)
    troubles = dict(zip(web.addresses[::10], cycle(["hanging", "dead", "slow"])))

    def rows() -> Iterator[list[object]]:
        for crawler in ("embedded", "redis", "stock Scrapy", "scrapy-redis"):
            _, log = crawl(web, crawler, _POLITE_WINDOW)
            share = f"{_share_of_allowed(web, log):.1%}"
            if crawler not in ("embedded", "redis"):
                yield [crawler, share, "", ""]  # their delay runs from start to start
                continue
            _, troubled = crawl(replace(web, troubles=troubles), crawler, _POLITE_WINDOW)
            before, after = (sum(h.host not in troubles for h in hits) for hits in (log, troubled))
            yield [
                crawler,
                share,
                too_early(log) + too_early(troubled),
                f"{1 - after / before:.1%}",
            ]

    table(["crawler", "of what is allowed", "too early", "lost beside hosts in trouble"], rows())


def new_links() -> None:
    """100 hosts on which every page has 300 links that were never seen."""
    web = Web(hosts=100, pages=10**15, links=300, menu=0, latency=0.05)
    rows = (
        [
            crawler,
            spread([_share_of_allowed(web, log) for _, log in runs], ".1%"),
            spread([len(log) for _, log in runs], ",.0f"),
            sum(too_early(log) for _, log in runs),
        ]
        for crawler, runs in _in_turns(
            web, ["embedded", "redis", peers.RELEASE], _POLITE_WINDOW
        ).items()
    )
    table(["crawler", "of what is allowed", "requests", "too early"], rows)


def wide() -> None:
    """5,000 hosts with 200 ms of latency."""
    web = Web(hosts=5000, pages=1000, links=10, latency=0.2)
    results = _in_turns(web, ["embedded", "redis", _TWO_WORKERS, peers.RELEASE], _WIDE_WINDOW)
    rates = {name: [len(log) / _WIDE_WINDOW for _, log in runs] for name, runs in results.items()}

    def row(name: str) -> list[object]:
        runs, rate = [run for run, _ in results[name]], statistics.median(rates[name])
        cores = statistics.mean(one for run in runs for one in run.busy[len(run.busy) // 4 :])
        return [
            *(name, spread(rates[name], ",.0f")),
            *(f"{rate / statistics.median(rates[peers.RELEASE]):.2f}", f"{cores:.2f}"),
            f"{max(max(run.memory) for run in runs):.0f} MB",
            sum(too_early(log) for _, log in results[name]),
        ]

    headings = ["crawler", "requests a second", f"times {peers.RELEASE}'s", "cores busy", "memory"]
    table([*headings, "too early"], map(row, results))
