"""The dashboard's pages on a large job, and what watching costs a crawl."""

import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from benchmarks.made_up import paragraphs_of_the_manuals, record, url
from benchmarks.measure import table, timed
from benchmarks.scale import fill_quickly
from benchmarks.search import terms_of
from benchmarks.servers import free_port, running
from benchmarks.web import Web, serving
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.repository.job import Job

_TIMES = 20
_POLL = 2.0  # as a page in a browser does
_OVERVIEW = {"/": 1, "/charts/pages.svg": 5, "/charts/bytes.svg": 5}  # once in so many polls
_WATCHERS = {
    "no page": {},
    "the overview": _OVERVIEW,
    "that, a search and a report": _OVERVIEW | {"/search?q=section": 1, "/reports/rank": 1},
}


@contextmanager
def _dashboard(job: str) -> Iterator[Callable[[str], tuple[int, float]]]:
    """Yields what asks for a path, and gives the status and the milliseconds."""
    port, opener = free_port(), urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path: str) -> tuple[int, float]:
        started = time.perf_counter()
        with opener.open(f"http://127.0.0.1:{port}{path}") as response:
            response.read()
        return response.status, (time.perf_counter() - started) * 1000

    with running(["webcrawl", "serve", job, f"--port={port}"], "127.0.0.1", port):
        yield ask


def _paths(size: int) -> dict[str, list[str]]:
    def about(address: str) -> str:
        return f"/url?url={quote(address)}"

    times = range(_TIMES)
    terms = [term for term, _ in terms_of("postgresql-doc-15", "http://h/")]
    return {
        "overview": ["/"] * _TIMES,
        "a chart": [f"/charts/{n}.svg{dark}" for n in ("pages", "bytes") for dark in ("", "?dark")],
        "hosts": [f"/hosts?sort=-errors&page={n + 1}" for n in times],
        "a host": [f"/hosts/h{n:06}.localhost" for n in times],
        "a URL": [about(url(n**4 % size)) for n in times],
        "an unknown URL": [about(f"http://h{n:06}.localhost:00009/x") for n in times],
        "search": [f"/search?q={quote(term)}" for term in terms],
        "search, commonest words": ["/search?q=the", "/search?q=of+the+and"] * 3,
        "search, commonest phrase": ["/search?q=%22of+the%22"] * 3,
        "a report": [f"/reports/rank?sort=url&page={n + 1}" for n in times],
        "a report's picture": [f"/reports/{name}.svg" for name in ("graph", "host-graph")],
        "visited, controls, metrics": ["/visited", "/controls", "/metrics"] * _TIMES,
    }


def on_a_million(size: int = 10**6) -> None:
    with tempfile.TemporaryDirectory() as work:
        record(job := Job(Path(work)), range(size), paragraphs_of_the_manuals())
        SqliteStore(job.frontier_path).close()
        fill_quickly(job.frontier_path, size, 9)
        measure_pages(work, size)


def measure_pages(job: str, size: int) -> None:
    with _dashboard(job) as ask:

        def waits() -> Iterator[list[object]]:
            for path in (
                "/hosts",
                "/search",
                "/reports/rank",
                "/reports/graph",
                "/reports/host-graph",
            ):
                started, slowest = time.monotonic(), ask(path)[1]
                while ask(f"/api{path}")[0] == 202:
                    slowest = max(slowest, ask(path)[1])
                    time.sleep(1)
                yield [f"`{path}`", f"{time.monotonic() - started:,.0f} s", f"{slowest:.0f} ms"]

        def pages() -> Iterator[list[object]]:
            for name, paths in _paths(size).items():
                times = [ask(path)[1] for path in paths]
                yield [
                    name,
                    len(times),
                    f"{statistics.median(times):.0f} ms",
                    f"{max(times):.0f} ms",
                ]

        table(["made in the background", "ready after", "slowest answer meanwhile"], waits())
        table(["page", "requests", "median", "slowest"], pages())


def _speed(paths: Mapping[str, int]) -> float:
    web = Web(hosts=100, pages=10_000, links=10)
    with tempfile.TemporaryDirectory() as job, serving(web) as log:
        crawl = ["webcrawl", "crawl", *web.seeds, "--job", job, "--delay=0"]
        timed([*crawl, "--max-pages=100"])
        with _dashboard(job) as ask:
            began = time.monotonic()
            process = subprocess.Popen([*crawl, "--max-pages=15000"], stderr=subprocess.DEVNULL)
            polls = 0
            while process.poll() is None:
                for path in (path for path, every in paths.items() if polls % every == 0):
                    ask(path)
                polls += 1
                time.sleep(_POLL)
    hits = [hit.arrived for hit in log if hit.arrived > began]
    return len(hits) / (hits[-1] - hits[0])


def beside_a_crawl() -> None:
    """100 hosts and no delay, so that the crawl wants all of the processor."""
    speeds: dict[str, list[float]] = {name: [] for name in _WATCHERS}
    for _ in range(3):
        for name, paths in _WATCHERS.items():
            speeds[name].append(_speed(paths))
    table(
        ["open", "requests a second", "range"],
        (
            [n, f"{statistics.median(s):.0f}", f"{min(s):.0f} to {max(s):.0f}"]
            for n, s in speeds.items()
        ),
    )
