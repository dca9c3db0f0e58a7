"""Seeded runs that mix kills, stops, bad spells, limiters and a full disk on a site of known pages.

At the end of a run, each page must be exported with its own text, or the crawl must have a warning.
Then the site is mended, and `retry` and a resume must get the rest. It mounts a small disk, so it
needs root.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.servers import redis_server
from tests.support.crawling import Crawl, Process
from tests.support.site import Hit, Reply, Site, article, links
from tests.support.spells import WRONG_ANSWERS, Moody, tree

_MISHAPS = ("kill", "interrupt", "stop", "spell", "limiter", "broken page", "full disk")
_PER_RUN = 6
# Nothing tells a shorter run of these answers from dead links, or from pages that are copies.
_SHORTEST = {"404": 8, "wordless": 8, "redirect": 8}
_QUICK = {"WEBCRAWL_BACK_OFF": 0.01, "WEBCRAWL_READ_TIMEOUT": 1, "WEBCRAWL_MIN_FREE_SPACE": 0}


class Troubled(Moody):
    """A tree with a chain at its end, which may also have a limiter and broken pages."""

    def __init__(self) -> None:
        pages = tree(20, 6)
        pages["/s0/p0"] += links("/chain/0")
        pages |= {
            f"/chain/{n}": article(f"link {n}", f"/chain/{min(n + 1, 29)}") for n in range(30)
        }
        super().__init__(pages)
        self.broken: set[str] = set()
        self.limited_until = self.answered_at = 0.0

    def __call__(self, hit: Hit) -> Any:
        time.sleep(0.01)
        if (now := time.monotonic()) < self.limited_until and now - self.answered_at < 0.1:
            return Reply(status=429)
        self.answered_at = now
        return Reply("Oops", 500) if hit.target in self.broken else super().__call__(hit)

    def mend(self) -> None:
        self.broken, self.limited_until, self.spoilt = set(), 0.0, range(0)


@contextlib.contextmanager
def small_disk(path: Path) -> Iterator[None]:
    path.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", path], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def stop_for_a_while(process: Process) -> None:
    """Stop the crawl and its helpers for longer than a page may take to be read."""
    pid = process.popen.pid
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    with contextlib.suppress(OSError):
        pids = [pid, *(int(child) for found in children for child in found)]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for one in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(one, number)
            time.sleep(1.5 if number == signal.SIGSTOP else 0)


def fill_disk(crawl: Crawl, process: Process) -> None:
    with contextlib.suppress(OSError), (ballast := crawl.directory / "ballast").open("wb") as file:
        while True:
            file.write(bytes(4096))
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.popen.wait(3)
    ballast.unlink()


def befall(
    mishap: str, crawl: Crawl, process: Process, web: Troubled, chance: random.Random
) -> None:
    if mishap == "kill":
        process.kill()
    elif mishap == "interrupt":
        process.popen.send_signal(signal.SIGINT)
        process.popen.wait(120)
    elif mishap == "stop":
        stop_for_a_while(process)
    elif mishap == "full disk":
        fill_disk(crawl, process)
    elif mishap == "limiter":
        web.limited_until = time.monotonic() + chance.uniform(0.5, 2)
    elif mishap == "broken page":
        web.broken.add(chance.choice(list(web.pages)[1:]))
    elif web.count >= web.spoilt.stop:  # One spell does not cut another short.
        kind = chance.choice(list(WRONG_ANSWERS))
        web.spoil(WRONG_ANSWERS[kind], 0, chance.randint(_SHORTEST.get(kind, 1), 16))


def missing(crawl: Crawl, site: Site, web: Troubled) -> list[str]:
    rows = {t: row for t, row in crawl.rows(site).items() if row["outcome"] == "stored"}
    return [t for t, html in web.pages.items() if t not in rows or rows[t]["text"][:99] not in html]


def run(seed: int, work: Path, redis: str) -> Counter[str]:
    chance, web, counts = random.Random(seed), Troubled(), Counter({"runs": 1})
    site, patience = Site(otherwise=web), chance.choice([0.3, 600])
    with small_disk(work / str(seed)):
        store = {"REDIS_URL": redis, "crawl_id": f"run{seed}"} if seed % 2 else {}
        crawl = Crawl(work / str(seed), WEBCRAWL_PATIENCE=patience, **_QUICK, **store)
        process = crawl.start(site)
        for mishap in chance.choices(_MISHAPS, k=_PER_RUN):
            due = len(site.log) + chance.randint(4, 25)
            while len(site.log) < due and process.popen.poll() is None:
                time.sleep(0.005)
            if process.popen.poll() is None:
                befall(mishap, crawl, process, web, chance)
                counts[mishap] += 1
            if process.popen.poll() is not None:
                process = crawl.start(site)
        if process.popen.wait(300):  # A full disk may end it only now.
            crawl(site)
        lacking, warnings = missing(crawl, site, web), crawl.warnings()
        web.mend()
        crawl.webcrawl("retry")
        crawl(site)
        failures = {
            "pages lost in silence": [] if warnings else lacking,
            "pages that retry did not get": missing(crawl, site, web),
            "warnings left": list(crawl.warnings()),
            "damage": [1] * crawl.command("webcrawl", "verify", crawl.path).popen.wait(120),
            "tracebacks": [one.err for one in crawl.processes if "Traceback" in one.err],
        }
        if any(failures.values()):
            print(f"Seed {seed}:", {n: found for n, found in failures.items() if found}, flush=True)
            if keep := os.environ.get("KEEP"):
                subprocess.run(["cp", "-r", crawl.path, Path(keep, str(seed))], check=True)
    site.stop()
    counts.update({"runs with a warning": bool(warnings), "pages missing at first": len(lacking)})
    counts.update({f"! {name}": len(found) for name, found in failures.items()})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="KEEP=DIR keeps failed jobs.")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="that of the first run")
    arguments, total = parser.parse_args(), Counter[str]()
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    with (
        tempfile.TemporaryDirectory() as work,
        redis_server(Path(work)) as redis,
        ThreadPoolExecutor(3) as threads,
    ):
        for counts in threads.map(lambda seed: run(seed, Path(work), redis), seeds):
            total.update(counts)
    print("| what | count |\n|---|---|")
    for name, count in total.items():
        print(f"| {name.removeprefix('! ')} | {count:,} |")
    sys.exit(any(count for name, count in total.items() if name.startswith("!")))


if __name__ == "__main__":
    main()
