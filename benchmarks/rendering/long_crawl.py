"""The memory of webcrawl and its browser, through a crawl of 2,000 pages that docsify builds."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.ground.apps.docsify import Docsify
from benchmarks.ground.crawler import export
from benchmarks.ground.pages import Page, make_page
from benchmarks.ground.site import install, started
from benchmarks.measure import table
from benchmarks.rendering.common import in_namespace, webcrawl_command

_PAGES = [make_page(number, f"Note {number}") for number in range(1, 2001)]
_BRANCHES = 10
_PARTS = 5
_INTERVAL = 1.0  # seconds. It is long because the kernel walks the page tables for each sample.


def _links_below(number: int) -> str:
    """Return Markdown links to a page's children in the tree. The home page has the number 0."""
    children = _PAGES[number * _BRANCHES : (number + 1) * _BRANCHES]
    return "".join(f"- [{child.title}]({child.slug}.md)\n" for child in children)


class DocsifyTree(Docsify):
    """A docsify site that has no list of all its pages. Each links to up to ten others."""

    name = "docsify-tree"

    def path_of(self, page: Page) -> str:
        return f"/#/{page.slug}"

    def fill(self) -> None:
        (site := self.folder / "site").mkdir()
        (site / "README.md").write_text(f"# Handbook\n\n{_links_below(0)}")
        for page in _PAGES:
            text = f"# {page.title}\n\n{page.text}\n\n{_links_below(page.number)}"
            (site / f"{page.slug}.md").write_text(text)
        self.add_docsify(site)


def _pss(pid: int) -> float:
    """Return the MB of a process and its descendants, with shared memory split among its users."""
    try:
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for path in lists for child in _words_of(path)]
    except OSError:  # The process has just ended.
        return 0.0
    words = _words_of(Path(f"/proc/{pid}/smaps_rollup"))
    own = int(words[words.index("Pss:") + 1]) * 1024 / 1e6 if "Pss:" in words else 0.0
    return own + sum(map(_pss, children))


def _words_of(path: Path) -> list[str]:
    """Return the words of a file in /proc, or none if its process or thread has ended."""
    try:
        return path.read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def _sample(command: list[str], log: Path) -> list[float]:
    """Run a command to its end, and return its memory at each interval."""
    samples = []
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as crawl:
        try:
            while crawl.poll() is None:
                samples.append(_pss(crawl.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    crawl.wait(_INTERVAL)
        finally:
            crawl.terminate()
    if crawl.returncode or len(samples) < _PARTS:
        sys.exit(f"The crawl failed, or ended too soon to be measured:\n{log.read_text()}")
    return samples


def _measure() -> None:
    with tempfile.TemporaryDirectory() as work, started(DocsifyTree, Path(work) / "output") as site:
        start = time.monotonic()
        samples = _sample([*webcrawl_command(site), *sys.argv[1:]], site.output / "crawl.txt")
        seconds, texts = time.monotonic() - start, export(site)
    count = len(samples)
    parts = (samples[n * count // _PARTS : (n + 1) * count // _PARTS] for n in range(_PARTS))
    table(
        ["fifth of the run", "median PSS", "peak PSS"],
        (
            [number, f"{statistics.median(part):,.0f} MB", f"{max(part):,.0f} MB"]
            for number, part in enumerate(parts, 1)
        ),
    )
    got = sum(page.marker in texts.get(site.app.path_of(page), "") for page in _PAGES)
    print(f"The crawl got {got:,} of {len(_PAGES):,} pages in {seconds:,.0f} s.\n")


if __name__ == "__main__":  # Further arguments, such as --max-pages=100, go to the crawl.
    in_namespace(lambda: install(Docsify), _measure)
