"""Focused crawls of the manuals, judged by their chapters, and the manuals' suspected spam."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.chapters import TOPICS, pages_of
from benchmarks.measure import table
from benchmarks.orders import crawl, size_of
from benchmarks.servers import MANUALS, manuals
from webcrawl.results.plots import plot_by_pages

PLOT = Path(__file__).parents[1] / "docs" / "harvest.png"


def _url_of(path: Path, seeds: list[str]) -> str:
    for root, seed in zip(MANUALS.values(), seeds, strict=True):
        if path.is_relative_to(root):
            return seed.removesuffix("index.html") + str(path.relative_to(root))
    raise ValueError(path)


def _crawl(seeds: list[str], *options: object) -> list[str]:
    with tempfile.TemporaryDirectory() as job:
        return [page["url"] for page in crawl(seeds, Path(job), *options)]


def harvest() -> None:
    with tempfile.TemporaryDirectory() as work, manuals(Path(work)) as seeds:
        budget = f"--max-pages={size_of(seeds, Path(work, 'whole')) // 4}"
        breadth_first, panels, ratios = _crawl(seeds, budget), {}, []

        def rows() -> Iterator[list[object]]:
            for topic, chapter in TOPICS.items():
                truth = {_url_of(path, seeds) for path in pages_of(chapter)}
                focused = [budget, f"--topic={topic}"]
                crawls = {
                    "bfs": breadth_first,
                    "plain score": _crawl(seeds, *focused),
                    "classifier": _crawl(seeds, *focused, "-s", "WEBCRAWL_LEARN_LINKS=1"),
                    "one example": _crawl(seeds, budget, f"--examples={chapter}"),
                }
                found = {
                    n: list(accumulate(u in truth for u in urls)) for n, urls in crawls.items()
                }
                panels[topic] = {n: f / np.arange(1, len(f) + 1) for n, f in found.items()}
                counts = [f[-1] for f in found.values()]
                ratios.append([count / max(counts[0], 1) for count in counts])
                cells = (f"{f[-1]} by page {f.index(f[-1]) + 1}" for f in found.values())
                yield [topic, len(truth), *cells]
            medians = (f"{statistics.median(one):.1f}" for one in zip(*ratios, strict=True))
            yield ["median, times `bfs`", "", *medians]

        print(f"The budget is {budget.partition('=')[2]} pages.\n")
        table(["topic", "its pages", "`bfs`", "plain score", "classifier", "one example"], rows())
    plot_by_pages(PLOT, "harvest rate: the share of pages so far that are in the chapter", panels)


def false_alarms() -> None:
    with tempfile.TemporaryDirectory() as work, manuals(Path(work)) as seeds:
        crawl(seeds, job := Path(work, "job"), "--host-concurrency=8")
        command = ["webcrawl", "report", job, "spam", "--format=json", "--cloaking=20"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    print(*done.stderr.splitlines()[-2:], "", sep="\n")
    table(["url", "kind", "evidence"], (row.values() for row in json.loads(done.stdout)))
