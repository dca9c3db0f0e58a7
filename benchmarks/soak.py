"""Kills at seeded random moments on each store, and a comparison with an undisturbed crawl."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.servers import redis_server
from tests.support.crawling import Crawl
from tests.support.maze import maze, outcome
from tests.support.site import Site

_HOSTS = 4
_STORES = ["embedded", "redis", "two-workers"]
_PAGES_PER_KILL = 150  # enough that the last kill still finds the crawl at work
_WHILE_STARTING = 0.15  # the share of kills that may come before the first request


def kill_often(crawl: Crawl, sites: list[Site], kills: int, seed: int) -> None:
    chance = random.Random(seed)
    for _ in range(kills):
        asked = sum(len(site.log) for site in sites)
        process = crawl.start(*sites)
        if chance.random() < _WHILE_STARTING:
            time.sleep(chance.uniform(0, 1))
        else:
            while sum(len(site.log) for site in sites) == asked and process.popen.poll() is None:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.8))
        if process.popen.poll() is not None:
            sys.exit(f"The crawl ended before it was killed:\n{process.err}")
        process.kill()
        crawl.processes.clear()


def soak(crawl: Crawl, sites: list[Site], expected: Any, kills: int, seed: int) -> list[Any]:
    for site in sites:
        site.log.clear()
    kill_often(crawl, sites, kills, seed)
    crawl.start(*sites).wait(seconds=900)
    fates, clusters = outcome(crawl.rows())
    verify = subprocess.run(["webcrawl", "verify", crawl.path], capture_output=True)
    check = subprocess.run(["warcio", "check", *crawl.path.glob("warc/*")], capture_output=True)
    return [
        len(fates),
        len(set(fates.items()) ^ set(expected[0].items())),
        len(clusters ^ expected[1]),
        verify.returncode,
        check.returncode,
        sum(len(site.asked) - len(set(site.asked)) for site in sites),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stores", nargs="+", choices=_STORES, default=_STORES)
    arguments = parser.parse_args()
    size = arguments.kills * _PAGES_PER_KILL // _HOSTS
    sites = [Site(maze(size, salt=n, after=0.1)) for n in range(_HOSTS)]
    print("| store | URLs | that differ | clusters that differ | verify | warcio check | repeats |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as redis:
        undisturbed = Crawl(Path(work, "undisturbed"), host_concurrency=32)
        undisturbed.start(*sites).wait(seconds=900)
        expected, failed = outcome(undisturbed.rows()), False
        for store in arguments.stores:
            options = {} if store == "embedded" else {"REDIS_URL": redis}
            options |= {"workers": 2} if store == "two-workers" else {}
            crawl = Crawl(Path(work, store), host_concurrency=8, **options)
            figures = soak(crawl, sites, expected, arguments.kills, arguments.seed)
            print("|", " | ".join(map(str, [store, *figures])), "|", flush=True)
            failed = failed or any(figures[1:5])
    sys.exit(failed)


if __name__ == "__main__":
    main()
