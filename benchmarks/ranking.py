"""`webcrawl rank` on a million pages, and whether ranking during a crawl stalls it."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.measure import table, timed
from benchmarks.web import Web, serving
from webcrawl.core.containers import batches
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job, Manifest

_PAGES, _LINKS, _HOSTS = 10**6, 10, 1000
_COLUMNS = "key, url, fetched_at, worker, role, outcome, depth, nofollow, links, entry, size, text"


def _url(page: int) -> str:
    return f"http://h{page % _HOSTS:04}.localhost/article/{page:08}-".ljust(65, "x") + ".html"


def _visits() -> Iterator[tuple]:
    """Each page has 2 kB of text and ten different links, whose targets follow a power law."""
    chance = np.random.default_rng(1)
    weights = np.arange(1, _PAGES + 1) ** (-1 / 1.1)
    targets = chance.choice(
        _PAGES, (_PAGES, 3 * _LINKS), p=chance.permutation(weights / weights.sum())
    )
    for page, drawn in enumerate(targets):
        ends = [end for end in dict.fromkeys(drawn.tolist()) if end != page][:_LINKS]
        links = json.dumps([[_url(end), "some anchor text"] for end in ends])
        yield _url(page), _url(page), "", "w", "page", "stored", 1, 0, links, "", 0, "text " * 400


def _made_up_job(path: Path) -> None:
    """Its catalogue is written directly, since a crawl of that size takes an hour."""
    job = Job(path)
    job.save(Manifest(options={"crawl_id": "million"}))
    with closing(open_catalogue(job.catalogue_path)) as db, db.transaction():
        db.execute("PRAGMA cache_size = -2000000")
        for batch in batches(_visits()):
            db.insert(f"visits ({_COLUMNS})", batch)


def measured(command: list[str]) -> tuple[float, float, list[str]]:
    """Its seconds, its most MB, and what it said."""
    return json.loads(subprocess.check_output([sys.executable, "-m", __name__, *command]))


def _measure(command: list[str]) -> None:
    """In a process of its own, whose only child is the command."""
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(json.dumps([time.perf_counter() - started, peak, done.stderr.decode().splitlines()]))


def million() -> None:
    def rows() -> Iterator[list[object]]:
        with tempfile.TemporaryDirectory() as job:
            _made_up_job(Path(job))
            for words in ("rank", "rank --format json", "rank --hosts", "report graph"):
                name, *more = words.split()
                seconds, peak, said = measured(["webcrawl", name, job, *more])
                size = next((line.partition(".")[0] for line in said if " links." in line), "")
                progress = sum(": " in line and "." not in line for line in said)
                yield [f"`{words}`", size, f"{seconds:.0f} s", f"{peak:,.0f} MB", progress]

    table(["command", "graph", "time", "memory at most", "lines of progress"], rows())


def stalls() -> None:
    """100 hosts and no delay, so that any pause shows in the server's log."""

    def rows() -> Iterator[list[object]]:
        for order in ("bfs", "opic", "pagerank"):
            web = Web(hosts=100, pages=10_000, links=10)
            with tempfile.TemporaryDirectory() as job, serving(web) as log:
                options = ["--delay=0", "--max-pages=30000", f"--order={order}"]
                timed(["webcrawl", "crawl", *web.seeds, "--job", job, *options])
            pause = max(b.arrived - a.arrived for a, b in pairwise(log))
            yield [
                f"`{order}`",
                f"{len(log) / (log[-1].arrived - log[0].arrived):.0f}",
                f"{pause:.2f} s",
            ]

    table(["order", "requests a second", "longest pause"], rows())


if __name__ == "__main__":
    _measure(sys.argv[1:])
