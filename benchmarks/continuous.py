"""A real continuous crawl of pages that change at known rates, with a kill in the middle."""

import random
import statistics
import tempfile
import time
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import table
from benchmarks.servers import redis_server
from tests.support.changing import tagged
from tests.support.crawling import Crawl
from tests.support.site import Hit, Reply, Site, article, links

_GAPS = {"fast": 2.0, "slow": 20.0, "still": 1e9}  # mean seconds between changes
_PAGES_OF_EACH = 20
_HALF = 45  # seconds
_SETTINGS = {"WEBCRAWL_MIN_INTERVAL": 0.5, "WEBCRAWL_MAX_INTERVAL": 30, "WEBCRAWL_MAX_AGE": 0.5}


def _changing(name: str, gap: float) -> Callable[[Hit], Reply]:
    chance = random.Random(name)
    changes = list(
        accumulate((chance.expovariate(1 / gap) for _ in range(200)), initial=time.time())
    )
    return lambda hit: tagged(article(f"{name} {bisect(changes, time.time())}"))(hit)


def _row(crawl: Crawl) -> list[object]:
    pages = {
        f"/{kind}/{n}": _changing(f"{kind}{n}", gap)
        for kind, gap in _GAPS.items()
        for n in range(_PAGES_OF_EACH)
    }
    site = Site({"/": links(*pages), **pages})
    process = crawl.start(site, refresh="continuous", **_SETTINGS)
    time.sleep(_HALF)
    process.kill()
    before = crawl.query("SELECT * FROM visits")
    process = crawl.start()
    time.sleep(_HALF)
    process.interrupt()
    site.stop()
    lost = len(set(before) - set(crawl.query("SELECT * FROM visits")))
    firsts = crawl.query("SELECT count(*) FROM visits WHERE change = 'new' AND role = 'page'")[0][0]
    visits = [
        statistics.mean(len(site.hits(target)) for target in pages if kind in target)
        for kind in _GAPS
    ]
    sound = crawl.webcrawl("verify").out.split(":")[0]
    return [*(f"{count:.1f}" for count in visits), lost, firsts - len(site.pages), sound]


def with_a_kill() -> None:
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as url:
        crawls = {
            "embedded": Crawl(Path(work, "e")),
            "redis": Crawl(Path(work, "r"), REDIS_URL=url),
        }
        headings = [f"visits of a {kind} page" for kind in _GAPS]
        table(
            ["store", *headings, "visits lost", "pages taken for new again", "`verify`"],
            ([name, *_row(crawl)] for name, crawl in crawls.items()),
        )
