"""One pass over a job, which puts every page to the checks."""

import os
from collections.abc import Iterator

from webcrawl.core import media_types
from webcrawl.core.database import Database
from webcrawl.core.progress import tracked
from webcrawl.documents.read import assets_in
from webcrawl.repository.bodies import response_of
from webcrawl.results.audit import links, sitemaps
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.processes import examine_in_processes
from webcrawl.results.audit.reading import COLUMNS, Examined, examine
from webcrawl.results.audit.site import Site
from webcrawl.results.audit.targets import targets_of
from webcrawl.results.coverage import left_unchecked, why_incomplete
from webcrawl.results.pages import PRESENT, archived_styles
from webcrawl.results.query import Query
from webcrawl.urls.session_ids import key_alone

MANY_PAGES = 2000  # Fewer are read before other processes would have started.

_MOST_PROCESSES = 3  # Each takes about 100 MB.
_PAGES = f"""
    SELECT {COLUMNS} {PRESENT} AND urls.role = 'page' AND status BETWEEN 200 AND 299
    ORDER BY visits.id
"""


class Examination:
    def __init__(self, query: Query, db: Database) -> None:
        self._query = query
        self._status = query.status()
        self._targets = targets_of(query.catalogue)
        self._site = Site(db, self._targets)
        self.pages = 0  # This many HTML pages have been read.

    def findings(self) -> Iterator[Finding]:
        is_whole = True
        for finding in self._of_pages():
            is_whole &= finding.check is not Check.INCOMPLETE_CRAWL
            yield finding
        self._site.finish()
        starts = {self._targets.end_of(key_alone(seed)) for seed in self._status.manifest.seeds}
        yield from self._site.findings(starts)
        yield from sitemaps.findings(
            self._query, self._site, self._targets, starts, is_whole=is_whole
        )

    def _of_pages(self) -> Iterator[Finding]:
        query, targets, status, site = self._query, self._targets, self._status, self._site
        catalogue, start = query.catalogue, next(iter(status.manifest.seeds), "")
        if cause := why_incomplete(status):
            yield Finding(Check.INCOMPLETE_CRAWL, start, f"{cause[0].upper()}{cause[1:]}.")
        for key, detail in targets.unseen.items():
            yield Finding(Check.INCOMPLETE_CRAWL, key, f"This page could not be seen. {detail}")
        yield from (Finding(Check.NOT_CHECKED, start, remark) for remark in left_unchecked(status))
        seeds = {key_alone(seed) for seed in status.manifest.seeds}
        for key in seeds & targets.verdicts.keys():
            if (verdict := targets.verdicts[key]).is_broken:
                yield Finding(verdict.check, key, verdict.detail)
        for page in tracked(self._pages(), query.meter, "reading pages", catalogue.pages_fetched()):
            self.pages += page.was_read
            site.add(page.facts, page.leads_to, page.mentions, page.translations)
            yield from page.findings
        for visit in archived_styles(catalogue):
            source = response_of(visit, query.job, catalogue)
            files = assets_in(visit["url"], *source, media_types.CSS).links
            yield from links.of_styles(visit["url"], files, targets)

    def _pages(self) -> Iterator[Examined]:
        query, targets = self._query, self._targets
        visits = (
            row for row in query.catalogue.select(_PAGES) if row["key"] not in targets.soft_404s
        )
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
        if processes == 1 or query.catalogue.pages_fetched() < MANY_PAGES:
            return (examine(visit, query, targets) for visit in visits)
        return examine_in_processes(visits, processes, query.job.path, targets)
