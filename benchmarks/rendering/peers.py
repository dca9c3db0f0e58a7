"""Three client-rendered applications, crawled in turns by webcrawl and by Crawlee."""

import argparse
import json
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.ground import cache
from benchmarks.ground.application import Application
from benchmarks.ground.apps import APPLICATIONS
from benchmarks.ground.crawler import export
from benchmarks.ground.pages import PAGES
from benchmarks.ground.processes import ORIGIN
from benchmarks.ground.result import found_in
from benchmarks.ground.site import Site, install, started
from benchmarks.measure import table, timed
from benchmarks.rendering.common import TABS, in_namespace, webcrawl_command

_CRAWLEE = "crawlee[playwright]==1.11.0"
# Crawlee is told which element shows that a page of each application is ready. webcrawl is not.
_CONTENT = {
    "docsify": ".markdown-section h1",
    "docute": ".page-content p",
    "react-admin": ".RaDataTable-row, .ra-field, form",
}

# A crawler returns its seconds, and the text of each page by its URL without the origin.
Crawler = Callable[[Site[Application]], tuple[float, dict[str, str]]]


@dataclass(frozen=True)
class Turn:
    pages: int
    requests: int
    seconds: float


def _webcrawl(site: Site[Application]) -> tuple[float, dict[str, str]]:
    return timed(webcrawl_command(site)), export(site)


def _crawlee(site: Site[Application]) -> tuple[float, dict[str, str]]:
    program = (
        cache.programs("crawlee") / "bin/python",
        Path(__file__).with_name("with_crawlee.py"),
    )
    saved, seed = site.output / "texts.json", ORIGIN + site.app.seed
    seconds = timed(
        [*program, saved, shutil.which("chromium"), TABS, _CONTENT[site.app.name], seed]
    )
    texts = json.loads(saved.read_text())
    return seconds, {url.removeprefix(ORIGIN): text for url, text in texts.items()}


_CRAWLERS: dict[str, Crawler] = {"webcrawl": _webcrawl, "Crawlee": _crawlee}


def _turn(kind: type[Application], crawler: Crawler) -> Turn:
    with tempfile.TemporaryDirectory() as work, started(kind, Path(work) / "output") as site:
        seconds, texts = crawler(site)
        return Turn(len(found_in(texts, site.app)), len(site.recorder.hits), seconds)


def _span(counts: Sequence[int]) -> str:
    return f"{min(counts)} to {max(counts)}" if len(set(counts)) > 1 else str(counts[0])


def _rows(crawlers: list[str], rounds: int) -> Iterator[list[str]]:
    for application in _CONTENT:
        turns = defaultdict(list)
        for name in crawlers * rounds:
            turns[name].append(_turn(APPLICATIONS[application], _CRAWLERS[name]))
        for name, runs in turns.items():
            times = [run.seconds for run in runs]
            yield [
                *(application, name),
                *(_span([run.pages for run in runs]), _span([run.requests for run in runs])),
                *(f"{statistics.median(times):.1f} s", f"{min(times):.1f} to {max(times):.1f} s"),
            ]


def _install() -> None:
    for application in _CONTENT:
        install(APPLICATIONS[application])
    cache.pip_install("crawlee", _CRAWLEE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--crawlers", nargs="+", choices=_CRAWLERS, default=list(_CRAWLERS))
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    headings = ["application", "crawler", f"pages, of {len(PAGES)}", "requests", "median", "range"]
    in_namespace(_install, lambda: table(headings, _rows(options.crawlers, options.rounds)))


if __name__ == "__main__":
    main()
