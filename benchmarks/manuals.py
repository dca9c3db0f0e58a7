"""The four manuals, crawled side by side by webcrawl and its peers, or by two checkouts.

`./run python -m benchmarks.manuals --against CHECKOUT` compares the times and the exports of this
checkout and another, and exits with 1 if the exports differ.
"""

import argparse
import contextlib
import os
import shutil
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path

from warcio import ArchiveIterator

from benchmarks import peers
from benchmarks.exports import EXCUSES, Difference, Export, differences
from benchmarks.measure import ROUNDS, spread, table, timed
from benchmarks.servers import MANUALS, manuals, redis_server

Commands = Callable[[Path], list[list[object]]]

_AT_FULL_SPEED = ("--delay=0", "--host-concurrency=8")
_WITH_MARKDOWN = "embedded, with Markdown files"


def contenders(seeds: list[str], redis: str) -> dict[str, Commands]:
    ours, here = ["webcrawl", "crawl", *seeds, *_AT_FULL_SPEED], Path(__file__).parent
    wget = ["wget", "-q", "-r", "-l", "inf", "--no-proxy"]
    assembled = [sys.executable, "-m", "benchmarks.assembled"]
    crawlee = [peers.python_with("crawlee-parsel"), here / "with_crawlee.py"]
    crawlberg = [peers.python_with("crawlberg"), here / "with_crawlberg.py"]
    return {
        "embedded": lambda out: [[*ours, f"--job={out}"]],
        "redis": lambda out: [[*ours, f"--job={out}", "-s", f"REDIS_URL={redis}"]],
        _WITH_MARKDOWN: lambda out: [
            [*ours, f"--job={out}"],
            ["webcrawl", "export", out, "--format=markdown", "-o", out / "markdown"],
        ],
        peers.RELEASE: lambda out: [[*peers.released(), *ours[1:], f"--job={out}"]],
        "wget": lambda out: [[*wget, "-P", out, f"--warc-file={out}/wget", *seeds]],
        "crawlberg": lambda out: [[*crawlberg, out, *seeds]],
        "Crawlee": lambda out: [[*crawlee, out / "pages.txt", *seeds]],
        "assembled": lambda out: [[*assembled, out / "a.warc.gz", *seeds]],
    }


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
    times, pages, sizes = defaultdict(list), defaultdict(list), {}
    with (
        tempfile.TemporaryDirectory() as work,
        manuals(Path(work)) as seeds,
        redis_server(Path(work)) as redis,
    ):
        for name, commands in list(contenders(seeds, redis).items()) * ROUNDS:
            with tempfile.TemporaryDirectory() as out:
                os.sync()  # or the last contender's files are written out in this one's time
                # wget ends with 8 if any link was broken.
                times[name].append(sum(timed(one, allowed=(0, 8)) for one in commands(Path(out))))
                pages[name].append(html_pages(Path(out)))
                sizes[name] = sum(p.stat().st_size for p in Path(out).glob("catalogue.sqlite*"))
    _report(times, pages, sizes)


def _report(
    times: dict[str, list[float]], pages: dict[str, list[set[str]]], sizes: dict[str, int]
) -> None:
    wanted, ours = pages["wget"][0], statistics.median(times["embedded"])
    missing = {name: set().union(*(wanted - run for run in runs)) for name, runs in pages.items()}
    table(
        ["crawler", "time", "times embedded's", "HTML pages", "of wget's, missing", "catalogue"],
        (
            [
                *(name, spread(runs, ".1f", " s"), f"{statistics.median(runs) / ours:.2f}"),
                *(len(pages[name][0]), len(missing[name])),
                f"{sizes[name] / 1e6:.1f} MB" if sizes[name] else "",
            ]
            for name, runs in times.items()
        ),
    )
    if lost := missing["embedded"] | missing["redis"]:
        sys.exit("webcrawl missed:\n" + "\n".join(sorted(lost)))


def _crawl_with(checkout: Path, seed: str, work: Path, *options: str) -> tuple[float, Export]:
    """Return the seconds that a checkout takes to crawl a site, and its own export of the job."""
    webcrawl = [checkout / "run", "webcrawl"]
    job, export = work / "job", work / "export.jsonl"
    os.sync()
    # Scrapy takes its project from the scrapy.cfg in the working directory.
    with contextlib.chdir(checkout):
        seconds = timed([*webcrawl, "crawl", seed, f"--job={job}", *_AT_FULL_SPEED, *options])
        timed([*webcrawl, "export", job, "--all", "-o", export])
    try:
        return seconds, Export.load(export, job)
    finally:
        shutil.rmtree(job)
        export.unlink()


def against(other: Path, names: list[str], rounds: int) -> None:
    """Crawl each manual with both checkouts, which take turns to go first in a round."""
    checkouts = {"this": Path(__file__).resolve().parents[1], "other": other.resolve()}
    times: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in names}
    found: list[Difference] = []
    compared = 0
    with tempfile.TemporaryDirectory() as work, manuals(Path(work)) as seeds:
        seed_of = dict(zip(MANUALS, seeds, strict=True))
        for checkout in checkouts.values():  # A first run sets up, compiles and fills caches.
            _crawl_with(checkout, seed_of[names[0]], Path(work), "--max-pages=20")
        for number, name in product(range(rounds), names):
            exports = {}
            for side in reversed(checkouts) if number % 2 else checkouts:
                seconds, exports[side] = _crawl_with(checkouts[side], seed_of[name], Path(work))
                times[name][side].append(seconds)
            compared += len(exports["this"].rows)
            found += differences(exports["this"], exports["other"])
    _report_times(times)
    _report_differences(found, compared)


def _report_times(times: dict[str, dict[str, list[float]]]) -> None:
    def row(name: str, ours: list[float], theirs: list[float]) -> list[str]:
        cells = (spread(runs, ".2f", " s") for runs in (ours, theirs))
        return [name, *cells, f"{statistics.median(ours) / statistics.median(theirs):.2f}"]

    totals = (
        [sum(runs) for runs in zip(*(one[side] for one in times.values()), strict=True)]
        for side in ("this", "other")
    )
    rows = [row(name, one["this"], one["other"]) for name, one in times.items()]
    headings = ["manual", "this checkout: median (range)", "the other", "times the other's"]
    table(headings, [*rows, row("together", *totals)])


def _report_differences(found: list[Difference], compared: int) -> None:
    counts = Counter(difference.excuse for difference in found)
    rows = [[name, f"{counts[name]:,}", meaning] for name, meaning in EXCUSES.items()]
    table(["excused", "values", "what may differ"], rows)
    for key, field, ours, theirs, excuse in found:
        if not excuse:
            print(f"{key} {field}: {ours!r:.200} here, {theirs!r:.200} there")
    print(f"{compared:,} rows were compared, and {counts[None]:,} differences have no excuse.")
    if counts[None]:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--manuals", nargs="+", choices=MANUALS, default=list(MANUALS))
    arguments = parser.parse_args()
    if not (arguments.against / "run").is_file():
        parser.error(f"{arguments.against} has no ./run, so it is no checkout of webcrawl")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    against(arguments.against, arguments.manuals, arguments.rounds)


if __name__ == "__main__":
    main()
