"""The four manuals, crawled side by side by webcrawl on both stores and by its peers."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from warcio import ArchiveIterator

from benchmarks.measure import table, timed
from benchmarks.servers import manuals, redis_server

Command = Callable[[Path], list[object]]

_ROUNDS = 3
_CRAWLEE = "crawlee[parsel]==1.11.0"


def contenders(seeds: list[str], redis: str, work: Path) -> dict[str, Command]:
    ours = ["webcrawl", "crawl", *seeds, "--delay=0", "--host-concurrency=8"]
    wget = ["wget", "-q", "-r", "-l", "inf", "--no-proxy"]
    assembled = [sys.executable, "-m", "benchmarks.assembled"]
    crawlee = [_python_with(_CRAWLEE, work), Path(__file__).with_name("with_crawlee.py")]
    return {
        "embedded": lambda out: [*ours, f"--job={out}"],
        "redis": lambda out: [*ours, f"--job={out}", "-s", f"REDIS_URL={redis}"],
        "wget": lambda out: [*wget, "-P", out, f"--warc-file={out}/wget", *seeds],
        "Crawlee": lambda out: [*crawlee, out / "pages.txt", *seeds],
        "assembled": lambda out: [*assembled, out / "a.warc.gz", *seeds],
    }


def _python_with(requirement: str, work: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", work / "env"], check=True)
    timed([work / "env/bin/pip", "install", requirement])
    return work / "env/bin/python"


def html_pages(directory: Path) -> set[str]:
    """The HTML pages in a contender's archive, by another party's reader, or else in its list."""
    pages = {url for path in directory.glob("pages.txt") for url in path.read_text().split()}
    for path in directory.rglob("*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                http = record.http_headers
                if record.rec_type in ("response", "revisit") and http.get_statuscode() == "200":
                    url = record.rec_headers["WARC-Target-URI"].strip("<>")
                    pages |= {url} if "text/html" in http.get("Content-Type", "") else set()
    return pages


def side_by_side() -> None:
    times, pages = defaultdict(list), defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as work,
        manuals(Path(work)) as seeds,
        redis_server(Path(work)) as redis,
    ):
        for name, command in list(contenders(seeds, redis, Path(work)).items()) * _ROUNDS:
            with tempfile.TemporaryDirectory() as out:
                os.sync()  # or the last contender's files are written out in this one's time
                # wget ends with 8 if any link was broken.
                times[name].append(timed(command(Path(out)), allowed=(0, 8)))
                pages[name].append(html_pages(Path(out)))
    _report(times, pages)


def _report(times: dict[str, list[float]], pages: dict[str, list[set[str]]]) -> None:
    wanted, medians = (
        pages["wget"][0],
        {name: statistics.median(runs) for name, runs in times.items()},
    )
    missing = {name: set().union(*(wanted - run for run in runs)) for name, runs in pages.items()}
    table(
        ["crawler", "median", "range", "times embedded's", "HTML pages", "of wget's, missing"],
        (
            [
                *(name, f"{medians[name]:.1f} s", f"{min(runs):.1f} to {max(runs):.1f} s"),
                *(f"{medians[name] / medians['embedded']:.2f}", len(pages[name][0])),
                len(missing[name]),
            ]
            for name, runs in times.items()
        ),
    )
    if lost := missing["embedded"] | missing["redis"]:
        sys.exit("webcrawl missed:\n" + "\n".join(sorted(lost)))
