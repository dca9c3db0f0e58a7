"""One pass over a job, which puts every page to the checks."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

from webcrawl.core import media_types
from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.progress import tracked
from webcrawl.documents.read import assets_in
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit import links, sitemaps
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.reading import COLUMNS, Examined, examine
from webcrawl.results.audit.site import Site
from webcrawl.results.audit.targets import Targets, targets_of
from webcrawl.results.coverage import left_unchecked, why_incomplete
from webcrawl.results.pages import PRESENT
from webcrawl.results.query import Query, open_job
from webcrawl.urls.session_ids import key_alone

MANY_PAGES = 2000  # Fewer are read before other processes would have started.

_MOST_PROCESSES = 3  # Each takes about 100 MB.
_BATCH = 100
_PAGES = f"""
    SELECT {COLUMNS} {PRESENT} AND urls.role = 'page' AND status BETWEEN 200 AND 299
    ORDER BY visits.id
"""
_STYLES = f"SELECT visits.* {PRESENT} AND content_type = ? AND warc_file NOT NULL AND status = 200"

_given: tuple[Query, Targets]  # A reading process has these.


class Examination:
    def __init__(self, query: Query, db: Database) -> None:
        self._query = query
        self._status = query.status()
        self._targets = targets_of(query.catalogue)
        self._site = Site(db, self._targets)
        self.pages = 0  # This many HTML pages have been read.

    def findings(self) -> Iterator[Finding]:
        query, targets, status, site = self._query, self._targets, self._status, self._site
        catalogue, start = query.catalogue, next(iter(status.manifest.seeds), "")
        if cause := why_incomplete(status):
            yield Finding(Check.INCOMPLETE_CRAWL, start, f"{cause[0].upper()}{cause[1:]}.")
        yield from (Finding(Check.NOT_CHECKED, start, remark) for remark in left_unchecked(status))
        seeds = {key_alone(seed) for seed in status.manifest.seeds}
        for key in seeds & targets.verdicts.keys():
            if (verdict := targets.verdicts[key]).is_broken:
                yield Finding(verdict.check, key, verdict.detail)
        for page in tracked(self._pages(), query.meter, "reading pages", catalogue.pages_fetched()):
            self.pages += page.was_read
            site.add(page.facts, page.leads_to, page.mentions, page.translations)
            yield from page.findings
        for visit in catalogue.select(_STYLES, media_types.CSS):
            source = response_of(visit, query.job, catalogue)
            files = assets_in(visit["url"], *source, media_types.CSS).links
            yield from links.of_styles(visit["url"], files, targets)
        site.finish()
        starts = set(map(targets.end_of, seeds))
        yield from site.findings(starts)
        yield from sitemaps.findings(query, site, targets, starts, is_whole=not cause)

    def _pages(self) -> Iterator[Examined]:
        query, targets = self._query, self._targets
        visits = (
            row for row in query.catalogue.select(_PAGES) if row["key"] not in targets.soft_404s
        )
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
        if processes == 1 or query.catalogue.pages_fetched() < MANY_PAGES:
            return (examine(visit, query, targets) for visit in visits)
        return _in_processes(visits, processes, query.job.path, targets)


def _in_processes(
    visits: Iterable[Row], count: int, job: Path, targets: Targets
) -> Iterator[Examined]:
    context = multiprocessing.get_context("spawn")  # A fork would share SQLite's connections.
    waiting: deque[Future[list[Examined]]] = deque()
    with ProcessPoolExecutor(count, context, _prepare, (job, targets)) as pool:
        for batch in batches(visits, _BATCH):
            waiting.append(pool.submit(_examine_all, batch))
            if len(waiting) > 2 * count:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()


def _prepare(job: Path, targets: Targets) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _given
    _given = Query(open_job(job)), targets
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _examine_all(visits: list[Row]) -> list[Examined]:
    return [examine(visit, *_given) for visit in visits]
