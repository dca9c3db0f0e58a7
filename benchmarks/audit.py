"""The audit of real sites, and of large jobs."""

import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from benchmarks.ground.apps import APPLICATIONS
from benchmarks.ground.crawler import OWN
from benchmarks.ground.processes import ORIGIN
from benchmarks.ground.site import install, started
from benchmarks.made_up import paragraphs_of_the_manuals, record
from benchmarks.measure import table
from benchmarks.ranking import measured
from benchmarks.servers import MANUALS, manuals
from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Change, Outcome
from webcrawl.documents.read import AS_RENDERED, read
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.options.tuning import Tuning
from webcrawl.policy.entry import Entry
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Visit

_PAGES = 100_000


def install_ground() -> None:
    for kind in APPLICATIONS.values():
        install(kind)


def _audited(name: str, seed: str, options: Sequence[str], folder: Path) -> list[object]:
    job, report = folder / name, folder / f"{name}.json"
    quick = ["--delay=0", "--host-concurrency=4", "--max-pages=3000", "-s", "WEBCRAWL_BACK_OFF=0"]
    crawl = ["webcrawl", "crawl", seed, "--job", job, "--fresh", "--audit", *quick, *options]
    subprocess.run(crawl, stderr=subprocess.DEVNULL, check=True)
    subprocess.run(["webcrawl", "audit", job, "-o", report], stderr=subprocess.DEVNULL, check=True)
    rows = json.loads(report.read_bytes())
    errors = Counter(row["check"] for row in rows if row["severity"] == "error")
    others = (sum(row["severity"] == one for row in rows) for one in ("warning", "notice"))
    return [name, ", ".join(f"{n:,} `{check}`" for check, n in errors.items()), *others]


def of_real_sites() -> None:
    """The findings are there to be read, so they are kept in AUDITS_DIR if that is set."""

    def rows(folder: Path) -> Iterator[list[object]]:
        with manuals(folder) as seeds:
            yield from (_audited(*one, (), folder) for one in zip(MANUALS, seeds, strict=True))
        for name, kind in APPLICATIONS.items():
            with started(kind, folder / f"{name}-site"):
                yield _audited(name, ORIGIN + kind.seed, [*kind.arguments, *OWN], folder)

    with tempfile.TemporaryDirectory() as work:
        (folder := Path(os.environ.get("AUDITS_DIR", work))).mkdir(exist_ok=True)
        table(["site", "errors", "warnings", "notices"], rows(folder))


def _copies_of_the_manuals() -> Iterator[Visit]:
    """Yield the manuals' pages again and again, each time on other hosts."""
    pages = []
    for number, root in enumerate(MANUALS.values()):
        for path in sorted(root.rglob("*.html")):
            url, body = f"http://m{number}.copy/{path.relative_to(root)}", path.read_bytes()
            pages.append((url, body, read(url, AS_RENDERED, body)))
    for copy in count():
        for url, body, document in pages:
            here, now = f".copy{copy}/", time.time()
            url = url.replace(".copy/", here)
            moved = ((link, link.key.replace(".copy/", here)) for link in document.links)
            yield Visit(
                *(Entry.of(url), now, Outcome.STORED),
                status=200,
                content_type="text/html",
                change=Change.NEW,
                title=document.title,
                text=document.main_text,
                links=tuple(link._replace(url=key, key=key) for link, key in moved),
                exchange=Exchange(
                    url, b"GET /", AS_RENDERED, body + here.encode(), None, None, now
                ),
            )


def _record_copies(job: Job) -> None:
    job.save(Manifest(options={"crawl_id": "made-up"}))
    recorder = Recorder(job, "w", "w", Tuning(min_free_space=0))
    for batch in batches(islice(_copies_of_the_manuals(), _PAGES), 200):
        recorder.write(batch, [], [])
    recorder.close()


def at_scale() -> None:
    fillers = {
        "ten paragraphs, 4 kB": lambda job: record(job, range(_PAGES), paragraphs_of_the_manuals()),
        "the manuals' own, 35 kB": _record_copies,
    }

    def rows() -> Iterator[list[object]]:
        for name, fill in fillers.items():
            with tempfile.TemporaryDirectory() as work:
                fill(job := Job(Path(work)))
                SqliteStore(job.frontier_path).close()
                seconds, peak, _ = measured(["webcrawl", "audit", work, "--format=json"])
                yield [name, f"{seconds:.0f} s", f"{peak:.0f} MB"]

    table([f"{_PAGES:,} pages", "time", "memory"], rows())
