"""Large frontiers and long crawls."""

import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from email.utils import formatdate
from pathlib import Path

import psutil
import redis

from benchmarks import peers
from benchmarks.measure import ROUNDS, spread, table, timed, watched
from benchmarks.servers import redis_server
from benchmarks.web import Web, serving
from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.documents.model import Document
from webcrawl.frontier.contract import Queued, Release, Settlement, Store
from webcrawl.frontier.ordering import Ordering
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore
from webcrawl.frontier.revisits import for_revisit, scheduled
from webcrawl.frontier.schedule import Scheduled
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.options.tuning import Tuning
from webcrawl.orders import Opic
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.duplicates.sketch import sign
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History, Validators
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.urls.canonical import fingerprint

_BFS = Ordering()
_LINKS = 20  # new ones from each page
_BATCH = 200  # leases in a step
_STEPS = 250


def links_of(page: int, hosts: int, port: int, ordering: Ordering = _BFS) -> list[Queued]:
    """URLs of 70 characters on the page's own host, each with the page as its parent."""
    site = f"http://h{page % hosts:06}.localhost:{port:05}"
    parent = f"{site}/section/{page:08}/index.html"
    urls = (f"{site}/article/{page:08}/{n:02}-".ljust(65, "x") + ".html" for n in range(_LINKS))
    return [ordering.queued(Entry(url, url, 2 + page // hosts // 2, parent)) for url in urls]


def fill(store: Store, urls: int, hosts: int, port: int, ordering: Ordering = _BFS) -> None:
    for first in range(0, urls // _LINKS, _BATCH):
        pages = range(first, first + _BATCH)
        store.add([link for page in pages for link in links_of(page, hosts, port, ordering)])


def fill_quickly(path: Path, urls: int, port: int) -> None:
    """By the frontier's own step, but with a cache that holds all of it. This is not measured."""
    links = (link for page in range(urls // _LINKS) for link in links_of(page, urls // 100, port))
    with closing(Database(path)) as db:
        db.create("webcrawl.frontier.sqlite", "schema.sql", "steps.sql")
        db.execute("PRAGMA cache_size = -3000000")
        with db.transaction():
            for batch in batches(links):
                db.insert("step_add", batch)
    os.sync()  # or the disk is still busy with it when the timing begins


def work_off(store: Store, limit: int, slots: int = 1) -> int:
    leases = store.lease(limit, 60).leases
    store.release([Release(lease.token, lease.host, slots=slots) for lease in leases])
    store.settle([Settlement(lease.token, lease.host, pages=1) for lease in leases])
    return len(leases)


def _exercise(path: str, urls: int, port: int) -> None:
    """In a process of its own, so that the memory is the frontier's."""
    store, adding, leasing, leased = SqliteStore(Path(path)), 0.0, 0.0, 0
    for step in range(_STEPS):
        pages = range(urls + step * 10, urls + step * 10 + 10)
        links = [link for page in pages for link in links_of(page * 7919, urls // 100, port)]
        started = time.perf_counter()
        with store.together():
            store.add(links)
        adding += (added := time.perf_counter()) - started
        with store.together():
            leased += work_off(store, _BATCH)
        leasing += time.perf_counter() - added
    store.close()
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    print(json.dumps([adding / _STEPS / 10 / _LINKS * 1e6, leasing / leased * 1e6, peak]))


def frontier() -> None:
    """An embedded frontier with 100 URLs for each host, and a real resume of it."""

    def rows() -> Iterator[list[object]]:
        for urls in (10**6, 10**7):
            web = Web(hosts=0, pages=1, links=0)
            with tempfile.TemporaryDirectory() as work:
                job = Job(Path(work))
                crawl = ["webcrawl", "crawl", "--job", work, "--scope=web", "--delay=0"]
                crawl += ["-s", "WEBCRAWL_ALLOW_NETWORKS=127.0.0.1"]
                with serving(web):
                    timed([*crawl, f"http://localhost:{web.port}/page/0", "--max-depth=0"])
                fill_quickly(job.frontier_path, urls, web.port)
                child = [sys.executable, "-m", __name__, job.frontier_path, urls, web.port]
                add, lease, peak = json.loads(subprocess.check_output(list(map(str, child))))
                with serving(web) as log:
                    run = watched(crawl, stop_after=10)
                yield [
                    *(f"{urls:,}", f"{add:.1f} µs", f"{lease:.1f} µs", f"{peak:.0f} MB"),
                    *(f"{log[0].arrived - run.started:.1f} s", f"{max(run.memory):.0f} MB"),
                    *(f"{job.frontier_path.stat().st_size / urls:.0f}", _status_time(job)),
                ]

    headings = ["URLs", "to add one", "to lease and settle one", "resident", "resume"]
    table([*headings, "resident, crawling", "bytes a URL on disk", "`status`"], rows())


def resume() -> None:
    """A job of 500,000 seeds, each on a host of its own, from a resume to its first request."""
    web, waits = Web(hosts=0, pages=1, links=0, menu=0), defaultdict(list)
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as url:
        urls = [f"http://h{n}.localhost:{web.port}/page/0" for n in range(500_000)]
        random.Random(1).shuffle(urls)
        (seeds := Path(work, "seeds.txt")).write_text("\n".join(urls))
        crawls: dict[str, list[object]] = {
            "embedded": ["webcrawl", "crawl", f"--job={work}/embedded"],
            "redis": ["webcrawl", "crawl", f"--job={work}/redis", "-s", f"REDIS_URL={url}"],
            peers.RELEASE: [*peers.released(), "crawl", f"--job={work}/released"],
        }
        firsts = {name: _until_asked(web, [*one, seeds], 20) for name, one in crawls.items()}
        for name, command in list(crawls.items()) * ROUNDS:
            waits[name].append(_until_asked(web, command, 0))
    rows = ([name, f"{firsts[name]:.1f} s", spread(waits[name], ".1f", " s")] for name in crawls)
    table(["crawler", "the first start", "a resume"], rows)


def _until_asked(web: Web, command: list[object], then: float) -> float:
    """Return the seconds until a crawl connects, and interrupt it `then` seconds later."""
    with serving(web) as log:
        started = time.monotonic()
        with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
            crawl = psutil.Process(process.pid)
            while not any(
                one.raddr and one.raddr.port == web.port for one in crawl.net_connections()
            ):
                time.sleep(0.1)
            time.sleep(then + 0.5)
            process.send_signal(signal.SIGINT)
    return log[0].arrived - started


def memory() -> None:
    """Redis's `used_memory` for a million URLs on 1,000 hosts: queued, and then all done."""
    urls, pages = 10**6, 20_000
    with tempfile.TemporaryDirectory() as work, redis_server(Path(work)) as url:
        client = redis.from_url(url, decode_responses=True)
        client.config_set("appendonly", "no")  # its buffer is no part of the data
        store = RedisStore(Shards(client, "memory", create=16), "w", poll=0)
        used = [client.info("memory")["used_memory"]]
        fill(store, urls, 1000, 80)
        used.append(client.info("memory")["used_memory"])
        while work_off(store, 1000, slots=20):
            pass
        used.append(client.info("memory")["used_memory"])
        site = Web(hosts=1, pages=pages, links=0)
        for number in range(pages):
            text = site.answer("", f"/page/{number}")[1]
            address = f"http://h.localhost/{number}".ljust(70, "x")
            store.index.file(
                [
                    Original(
                        fingerprint(address),
                        address,
                        sign(text.encode(), Document(text=text), Similarity()),
                    )
                ]
            )
        used.append(client.info("memory")["used_memory"])
        movable = RedisStore(Shards(client, "movable", create=16), "w")
        fill(movable, urls, 1000, 80, Ordering(Opic()))
        used.append(client.info("memory")["used_memory"])
        store.schedule.amend([(place, "") for place in _scheduled(pages)])
        used.append(client.info("memory")["used_memory"])
    empty, queued_, done, indexed, ranked, kept = used
    figures = [(done - empty) / urls, (queued_ - done) / urls]
    figures += [(ranked - indexed) / urls - figures[0], (indexed - done) / pages]
    figures += [(kept - ranked) / pages]
    headings = ["bytes for a seen URL", "more while it is queued", "the same in `opic`"]
    headings += ["for a page's sketch and bands", "for its revisits"]
    table(headings, [[f"{figure:,.1f}" for figure in figures]])


def _scheduled(pages: int) -> Iterator[Scheduled]:
    """As after a first visit that got both validators."""
    now, validators = time.time(), Validators(2**62, '"64a7f3c2-8d1e"', formatdate(usegmt=True))
    for link in (link for page in range(pages // _LINKS) for link in links_of(page, 1000, 80)):
        entry = for_revisit(Entry.decode(link.payload), History(now, now, True, 2**62, validators))
        yield scheduled(entry, Policy.of(Tuning()))


def long() -> None:
    """Whole crawls of 100 hosts without a delay, and the commands on what they leave."""

    def rows() -> Iterator[list[object]]:
        for pages in (30_000, 300_000):
            web = Web(hosts=100, pages=pages // 100, links=10)
            with tempfile.TemporaryDirectory() as work:
                job, quick = Job(Path(work)), ["--delay=0", "--host-concurrency=8"]
                with serving(web) as log:
                    run = watched(["webcrawl", "crawl", *web.seeds, "--job", work, *quick])
                with closing(Catalogue(job.catalogue_path)) as catalogue:
                    stored, archive = catalogue.outcomes()["stored"], catalogue.archive_size()
                sizes = [
                    archive,
                    *(p.stat().st_size for p in (job.catalogue_path, job.frontier_path)),
                ]
                peaks = (max(run.memory[: len(run.memory) // part]) for part in (4, 2, 1))
                yield [
                    *(f"{stored:,}", f"{stored / (log[-1].answered - log[0].arrived):,.0f}"),
                    ", ".join(f"{peak:.0f}" for peak in peaks),
                    " + ".join(f"{size / stored / 1000:.1f}" for size in sizes),
                    *(_status_time(job), _median_time(["webcrawl", "--help"])),
                ]

    memory_, sizes = "MB by a quarter, half, the end", "kB a page: archive, catalogue, frontier"
    table(["pages", "a second", memory_, sizes, "`status`", "`--help`"], rows())


def _status_time(job: Job) -> str:
    return _median_time(["webcrawl", "status", job.path])


def _median_time(command: list[object]) -> str:
    return f"{statistics.median(timed(command) for _ in range(5)):.2f} s"


if __name__ == "__main__":
    _exercise(sys.argv[1], *map(int, sys.argv[2:]))
