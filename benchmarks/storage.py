"""Shared storage: what it costs, and a soak of a fleet whose workers vanish with their disks."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.exports import Export, differences
from benchmarks.measure import spread, table, timed
from benchmarks.servers import manuals, redis_server
from tests.support.crawling import Crawl, Process, wait_until
from tests.support.maze import maze
from tests.support.servers import Minio, RedisServer, Sentinel
from tests.support.site import Site

_ROUNDS = 5
_KILLS, _WORKERS, _HOSTS = 50, 3, 4
_PAGES_PER_HOST = 4000
_OUTAGE_AT, _FAILOVER_AT, _OUTAGE = 17, 34, 15.0  # The first two are numbers of kills.


@contextmanager
def _started(kind: Any, *arguments: Any) -> Iterator[Any]:
    server = kind(*arguments)
    try:
        yield server
    finally:
        server.kill()


def cost() -> None:
    """Crawl the manuals on Redis, in turn without storage, with a folder and with a bucket."""
    times = defaultdict(list)
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        seeds, redis = stack.enter_context(manuals(work)), stack.enter_context(redis_server(work))
        os.environ.update(stack.enter_context(_started(Minio, work / "minio")).variables)
        crawl = ["webcrawl", "crawl", *seeds, "--delay=0", "--host-concurrency=8"]
        for number in range(_ROUNDS):
            places = {"none": "", "a folder": work / f"{number}", "MinIO": f"s3://crawls/{number}"}
            for name in random.Random(number).sample(list(places), len(places)):
                settings = ["-s", f"REDIS_URL={redis}", "-s", f"WEBCRAWL_STORAGE={places[name]}"]
                os.sync()
                times[name].append(timed([*crawl, f"--job={work / 'job'}", *settings]))
                shutil.rmtree(work / "job")
    plain = statistics.median(times["none"])
    rows = (
        [name, spread(times[name], ".1f", " s"), f"{statistics.median(times[name]) / plain:.3f}"]
        for name in places
    )
    table(["storage", "time", "times that without"], rows)


class _Fleet:
    """Three workers, each of which is replaced by a new one when it is killed."""

    def __init__(self, work: Path, sites: list[Site], env: dict[str, str], **options: Any) -> None:
        self._work, self._sites, self._env, self._options = work, sites, env, options
        self._numbers = count()
        self.workers = [self._start() for _ in range(_WORKERS)]

    def _start(self) -> tuple[Crawl, Process]:
        crawl = Crawl(self._work / f"worker{next(self._numbers)}", **self._options)
        crawl.env = self._env
        return crawl, crawl.start(*self._sites)

    def replace(self, number: int) -> None:
        crawl, process = self.workers[number]
        if process.popen.poll() is not None:
            sys.exit(f"A worker ended before it was killed:\n{process.err}")
        process.kill()
        shutil.rmtree(crawl.directory)
        self.workers[number] = self._start()

    def wait_until_all_say(self, words: str) -> None:
        wait_until(lambda: all(words in process.err for _, process in self.workers))


def _disturb(fleet: _Fleet, outage: Any, primary: RedisServer) -> None:
    chance = random.Random(1)
    for kill in range(_KILLS):
        time.sleep(chance.uniform(0.2, 2.0))
        if kill in (_OUTAGE_AT, _FAILOVER_AT):
            fleet.wait_until_all_say("To join it")
        if kill == _OUTAGE_AT:
            with outage():
                time.sleep(_OUTAGE)
        if kill == _FAILOVER_AT:
            primary.kill()
            fleet.wait_until_all_say("Redis is back")
        fleet.replace(chance.randrange(_WORKERS))


def _export(crawl: Crawl) -> Export:
    crawl.webcrawl("export", "--all", "-o", path := crawl.directory / "all.jsonl")
    return Export.load(path, crawl.path)


def _soak(kind: str, work: Path, sites: list[Site], expected: Export) -> list[object]:
    @contextmanager
    def outage() -> Iterator[None]:
        away = work / "away"
        minio.kill() if minio else Path(storage).rename(away)
        yield
        minio.start() if minio else away.rename(storage)

    for site in sites:
        site.log.clear()
    work.mkdir()
    with ExitStack() as stack:
        primary = stack.enter_context(_started(RedisServer, work / "primary"))
        follows = ("--replicaof", "127.0.0.1", primary.port)
        stack.enter_context(_started(RedisServer, work / "replica", *follows))
        time.sleep(1)  # A Sentinel looks for replicas at its start, and then every ten seconds.
        sentinel = stack.enter_context(_started(Sentinel, work / "sentinel", primary, None, 3000))
        sentinel.wait_for_a_replica()
        minio = stack.enter_context(_started(Minio, work / "minio")) if kind == "MinIO" else None
        storage = "s3://crawls/soak" if minio else str(work / "storage")
        options = {"REDIS_URL": sentinel.url, "WEBCRAWL_STORAGE": storage, "WEBCRAWL_PIECE_AGE": 1}
        env = minio.variables if minio else {}
        fleet = _Fleet(work, sites, env, crawl_id="soak", host_concurrency=4, **options)
        stack.callback(lambda: [process.kill() for _, process in fleet.workers])
        _disturb(fleet, outage, primary)
        for crawl, process in fleet.workers:
            process.wait(seconds=1800)
            shutil.rmtree(crawl.directory)
        merged = Crawl(work / "merged")
        merged.command("webcrawl", "merge", storage, "--into", merged.path, env=env).wait(0, 600)
    export = _export(merged)
    found = Counter(one.excuse for one in differences(export, expected))
    verify = subprocess.run(["webcrawl", "verify", merged.path], capture_output=True)
    check = subprocess.run(["warcio", "check", *merged.path.glob("warc/*")], capture_output=True)
    repeats = sum(len(site.asked) - len(set(site.asked)) for site in sites)
    return [kind, len(export.rows), found[None], verify.returncode, check.returncode, repeats]


def soak() -> None:
    sites = [Site(maze(_PAGES_PER_HOST, salt=n, after=0.1)) for n in range(_HOSTS)]
    with tempfile.TemporaryDirectory() as work:
        undisturbed = Crawl(Path(work, "undisturbed"), host_concurrency=32)
        undisturbed.start(*sites).wait(seconds=900)
        expected = _export(undisturbed)
        rows = [_soak(kind, Path(work, kind), sites, expected) for kind in ("folder", "MinIO")]
    table(["storage", "URLs", "values that differ", "verify", "warcio check", "repeats"], rows)
    if any(any(row[2:5]) for row in rows):
        sys.exit("The storage does not give what an undisturbed crawl does.")
