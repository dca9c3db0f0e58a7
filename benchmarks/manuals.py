"""The four manuals, crawled side by side by webcrawl on both stores and by its peers."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from warcio import ArchiveIterator

from benchmarks.servers import manuals, redis_server

Command = Callable[[Path], list[str]]


def contenders(seeds: list[str], redis: str) -> dict[str, Command]:
    ours = ["webcrawl", "crawl", *seeds, "--delay=0", "--host-concurrency=8"]
    wget = ["wget", "-q", "-r", "-l", "inf", "--no-proxy"]
    python = [sys.executable, "-m"]
    return {
        "wget": lambda out: [*wget, "-P", str(out), f"--warc-file={out}/wget", *seeds],
        "assembled": lambda out: [*python, "benchmarks.assembled", f"{out}/a.warc.gz", *seeds],
        "embedded": lambda out: [*ours, f"--job={out}"],
        "redis": lambda out: [*ours, f"--job={out}", "-s", f"REDIS_URL={redis}"],
    }


def html_pages(directory: Path) -> set[str]:
    """The HTML pages in a contender's archive, by another party's reader."""
    pages = set()
    for path in directory.rglob("*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                http = record.http_headers
                if record.rec_type in ("response", "revisit") and http.get_statuscode() == "200":
                    url = record.rec_headers["WARC-Target-URI"].strip("<>")
                    pages |= {url} if "text/html" in http.get("Content-Type", "") else set()
    return pages


def timed(command: list[str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode not in (0, 8):  # wget ends with 8 if any link was broken
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skip", nargs="*", default=[], help="contenders to leave out")
    arguments = parser.parse_args()
    times: dict[str, list[float]] = {}
    pages: dict[str, list[set[str]]] = {}
    with (
        tempfile.TemporaryDirectory() as work,
        manuals(Path(work)) as seeds,
        redis_server(Path(work)) as redis,
    ):
        for _ in range(arguments.rounds):
            for name, command in contenders(seeds, redis).items():
                if name not in arguments.skip:
                    with tempfile.TemporaryDirectory() as out:
                        times.setdefault(name, []).append(timed(command(Path(out))))
                        pages.setdefault(name, []).append(html_pages(Path(out)))
    report(times, pages)


def report(times: dict[str, list[float]], pages: dict[str, list[set[str]]]) -> None:
    wanted = pages.get("wget", [set()])[0]
    ours = statistics.median(times["embedded"])
    print("| crawler | median | range | times embedded's | HTML pages | of wget's, missing |")
    print("|---|---|---|---|---|---|")
    missing = {name: set().union(*(wanted - run for run in runs)) for name, runs in pages.items()}
    for name, runs in times.items():
        median = statistics.median(runs)
        spread = f"{min(runs):.1f} to {max(runs):.1f} s"
        cells = (name, f"{median:.1f} s", spread, f"{median / ours:.2f}", len(pages[name][0]))
        print("|", " | ".join(map(str, (*cells, len(missing[name])))), "|")
    if lost := missing["embedded"] | missing.get("redis", set()):
        sys.exit("webcrawl missed:\n" + "\n".join(sorted(lost)))


if __name__ == "__main__":
    main()
