"""Search and exports on large jobs, and other people's readers on a crawl of a manual."""

import io
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.image import imread
from numpy.typing import NDArray
from playwright.sync_api import sync_playwright

from benchmarks.made_up import paragraphs_of_the_manuals, record
from benchmarks.measure import table, timed
from benchmarks.ranking import measured
from benchmarks.search import terms_of
from benchmarks.servers import free_port, manuals, running
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.exports.formats import FORMATS
from webcrawl.results.search.index import Index
from webcrawl.results.search.results import search
from webcrawl.worker.browser.launch import ISOLATION

_SIZES = (20_000, 100_000)
_COMMONEST = ("the", "the of and to a in is", '"of the"', "the site:h1.localhost type:html")


def _cost(*command: object) -> str:
    seconds, peak, _ = measured(["webcrawl", *map(str, command)])
    return f"{seconds:.1f} s, {peak:,.0f} MB"


def _latencies(job: Job) -> Iterator[list[object]]:
    index = Index.up_to_date(job, Catalogue(job.catalogue_path), lambda *_: None)
    usual = [term for term, _ in terms_of("postgresql-doc-15", "http://h/")]
    for name, queries in {
        "terms of an index": usual,
        "the commonest words": _COMMONEST * 5,
    }.items():
        times = []
        for query in queries:
            started = time.perf_counter()
            search(index, query)
            times.append((time.perf_counter() - started) * 1000)
        marks = (statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times))
        yield [name, len(queries), *(f"{mark:.1f} ms" for mark in marks)]


def at_scale() -> None:
    paragraphs, costs = paragraphs_of_the_manuals(), {}
    for size in _SIZES:
        with tempfile.TemporaryDirectory() as work:
            record(job := Job(Path(work)), range(size), paragraphs)
            for form in FORMATS:
                cost = _cost("export", work, "--format", form, "-o", Path(work, form))
                costs.setdefault(f"`export --format {form}`", []).append(cost)
            costs.setdefault("a first `search`", []).append(_cost("search", work, "index"))
            costs.setdefault("the next", []).append(_cost("search", work, "index"))
            record(job, range(size, size + 100), paragraphs)
            costs.setdefault("after 100 more pages", []).append(_cost("search", work, "index"))
            if size == _SIZES[-1]:
                table([f"{size:,} pages", "queries", "median", "95%", "slowest"], _latencies(job))
    table(["", *(f"{size:,} pages" for size in _SIZES)], ([n, *row] for n, row in costs.items()))


def replay() -> None:
    """Chromium shows a page of the Python manual from nginx, and from pywb once nginx is gone."""
    readers = Path(os.environ.get("OTHER_READERS_DIR") or sys.exit("Set OTHER_READERS_DIR."), "bin")
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        job, collection = Path(work, "job"), Path(work, "collections", "manual")
        arguments = [f"{one}, EXCLUDE 127.*" if "MAP" in one else one for one in ISOLATION]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=arguments
        )

        def picture(url: str) -> NDArray[np.float32]:
            (page := browser.new_page()).goto(url, wait_until="networkidle")
            return imread(io.BytesIO(page.screenshot(full_page=True)))

        with manuals(Path(work)) as [seed, *_]:
            timed(["webcrawl", "crawl", seed, "--job", job, "--delay=0", "--assets"])
            live = picture(url := seed.replace("index.html", "tutorial/classes.html"))
        timed(["webcrawl", "export", job, "-o", package := Path(work, "manual.wacz")])
        valid = subprocess.run([readers / "wacz", "validate", "-f", package], capture_output=True)
        shutil.unpack_archive(package, collection, "zip")
        Path(work, "config.yaml").write_text("framed_replay: false\nenable_banner: false")
        port = free_port()
        command = [readers / "wayback", "-b", "127.0.0.1", "-p", port, "-d", work]
        with running(list(map(str, command)), "127.0.0.1", port):
            replayed = picture(f"http://127.0.0.1:{port}/manual/2100/{url}")
    alike = (
        f"{(live == replayed).all(axis=2).mean():.2%}" if live.shape == replayed.shape else "none"
    )
    table(["`wacz validate` exits with", "pixels that are the same"], [[valid.returncode, alike]])
