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

from benchmarks.measure import Run, table, watched
from benchmarks.servers import redis_server
from benchmarks.web import Hit, Web, serving

_DELAY = 1.0
_POLITE_WINDOW = 60.0  # seconds that count, from the first request
_WIDE_WINDOW = 40.0
_START_UP = 5.0


def crawl(web: Web, crawler: str, window: float, *settings: str) -> tuple[Run, list[Hit]]:
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as redis:
        (seeds := Path(work, "seeds.txt")).write_text("\n".join(web.seeds))
        ours = ["webcrawl", "crawl", seeds, "--job", Path(work, "job"), *settings]
        stock = [sys.executable, "-m", "benchmarks.stock", seeds]
        command = {
            "embedded": ours,
            "redis": [*ours, "-s", f"REDIS_URL={redis}"],
            "stock Scrapy": stock,
            "scrapy-redis": [*stock, redis],
        }[crawler]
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


def polite() -> None:
    """100 hosts whose pages link to 300 each, and then the same with every tenth in trouble."""
    web = Web(hosts=100, pages=301, links=0, menu=300, latency=0.05)
    troubles = dict(zip(web.addresses[::10], cycle(["hanging", "dead", "slow"])))
    allowed = math.ceil(_POLITE_WINDOW / (_DELAY + web.latency)) * web.hosts

    def rows() -> Iterator[list[object]]:
        for crawler in ("embedded", "redis", "stock Scrapy", "scrapy-redis"):
            _, log = crawl(web, crawler, _POLITE_WINDOW)
            share = f"{len(log) / allowed:.1%}"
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


def wide() -> None:
    """5,000 hosts with 200 ms of latency. More concurrency should gain nothing."""
    web = Web(hosts=5000, pages=1000, links=10, latency=0.2)

    def rows() -> Iterator[list[object]]:
        more = ("-s", "CONCURRENT_REQUESTS=4096")
        for crawler, settings in (("embedded", ()), ("embedded", more), ("redis", ())):
            run, log = crawl(web, crawler, _WIDE_WINDOW, *settings)
            busy = f"{statistics.mean(run.busy[len(run.busy) // 4 :]):.2f}"
            figures = [
                f"{len(log) / _WIDE_WINDOW:,.0f}",
                busy,
                max(run.files),
                f"{max(run.memory):.0f} MB",
            ]
            yield [" ".join([crawler, *settings[1:]]), *figures, too_early(log)]

    table(["store", "requests a second", "cores busy", "open files", "memory", "too early"], rows())
