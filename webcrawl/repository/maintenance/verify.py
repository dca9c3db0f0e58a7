"""Checking jobs' catalogues, archives and frontier against each other."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webcrawl.core.containers import batches
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Outcome, Role
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Done, Store
from webcrawl.frontier.redis.errors import CrawlLostError
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.log import steps
from webcrawl.repository.maintenance.jobs import (
    at_work,
    check_catalogues,
    common_manifest,
    not_among,
)
from webcrawl.repository.maintenance.records import archive_problems
from webcrawl.repository.mismatches import is_outdated, lost_bodies, shortfall
from webcrawl.repository.reading import open_untouched
from webcrawl.repository.stores import open_store
from webcrawl.urls.resolve import target_of

# Until a merge, an original can have gone, or become a duplicate itself, at another worker.
_KEPT = (Outcome.STORED, Outcome.DUPLICATE)
_CURE = " `webcrawl rebuild` makes it anew."


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    visits: int = 0


def verify(jobs: Sequence[Job], given: Mapping[str, Any]) -> Findings:
    found = Findings()
    for job in jobs:
        found.problems += _file_problems(job.catalogue_path)
        found.problems += [] if job.manifest().redis_url else _file_problems(job.frontier_path)
    if found.problems:
        return found
    common_manifest(jobs)
    check_catalogues(jobs)
    catalogues = [Catalogue(job.catalogue_path) for job in jobs]
    for job, catalogue in zip(jobs, catalogues, strict=True):
        mended = _mended_files(job, catalogue)
        found.unchecked += [
            f"{job.warc_dir / name}, whose lost pages are stored again" for name in mended
        ]
        found.problems += archive_problems(job, catalogue, mended)
        if not job.is_running() and is_outdated(job, catalogue):
            found.problems.append(f"{job.catalogue_path} is older than the archive.{_CURE}")
        found.visits += next(catalogue.select("SELECT count(*) AS n FROM visits"))["n"]
    try:
        _check_frontier(jobs, catalogues, open_store(jobs[0], given), found)
    except UserError as error:
        is_lost = isinstance(error, CrawlLostError)
        if is_lost and not any(catalogue.progress()[1] == "complete" for catalogue in catalogues):
            found.problems.append(str(error))
        else:
            cause = "The crawl was complete, and Redis no longer holds it" if is_lost else error
            found.unchecked.append(f"the frontier. {cause}".rstrip("."))
    return found


def _mended_files(job: Job, catalogue: Catalogue) -> list[str]:
    """Return the files that are missing or short, once a later file has replaced what they held."""
    short, names = shortfall(job, catalogue), catalogue.warc_lengths()
    is_replaced = short and max(names) not in short and not lost_bodies(job, catalogue)
    return list(short) if is_replaced else []


def _file_problems(path: Path) -> list[str]:
    if not path.is_file():
        return [f"{path} is missing.{_CURE}"]
    try:
        with closing(open_untouched(path)) as db:
            verdict = db.value("PRAGMA integrity_check(1)")
            verdict = verdict if db.value("SELECT count(*) FROM sqlite_master") else "it is empty"
    except sqlite3.DatabaseError as error:
        verdict = error
    return [] if verdict == "ok" else [f"{path} is damaged: {verdict}.{_CURE}"]


def _check_frontier(
    jobs: Sequence[Job], catalogues: Sequence[Catalogue], store: Store, found: Findings
) -> None:
    members = roster.members(store)
    if at_work(store, jobs):
        found.unchecked.append("the frontier, since the crawl is running")
        return
    absent = [member.place for member in not_among(jobs, members)]
    pending = Counter(Entry.decode(payload).key for payload in store.pending())
    tally = store.tally()
    if (short := tally.left - pending.total()) > 0:
        found.problems.append(f"The frontier's queues hold {short:,} URLs fewer than it counts.")
    if absent:
        found.unchecked.append(f"the pages that other workers hold, in {', '.join(absent)}")
    else:
        found.problems += _missing_pages(catalogues, store)
    if jobs[0].manifest().follows_links:
        found.problems += _lost_leads(catalogues, store, set(pending), whole=not absent)
    else:
        found.unchecked.append("which requests the spider made, since only the frontier knows")


def _missing_pages(catalogues: Sequence[Catalogue], store: Store) -> Iterator[str]:
    if (short := store.tally().pages - sum(c.pages_visited() for c in catalogues)) > 0:
        yield f"The frontier counts {short:,} more pages as done than the catalogue holds."
    for catalogue in catalogues:
        for row in catalogue.select("SELECT * FROM urls WHERE duplicate_of IS NOT NULL"):
            original = catalogue.key_of(row["duplicate_of"])
            visits = (visit for other in catalogues for visit in other.visits(original))
            if original == row["key"] or not any(visit["outcome"] in _KEPT for visit in visits):
                yield f"{row['url']} is a duplicate of itself, or of a page that is not stored."


def _lost_leads(
    catalogues: Sequence[Catalogue], store: Store, pending: set[str], *, whole: bool
) -> list[str]:
    """Return a problem for each link of a settled page that is not queued, refused or fetched."""
    problems = {}
    for batch in batches(_settled_leads(catalogues, pending)):
        leads = {lead.id: lead for lead in batch if lead.key not in pending}
        unknown = store.unknown([Done(id_, lead.host) for id_, lead in leads.items()])
        for id_, lead in leads.items():
            if id_ in unknown:
                problems[id_] = f"The frontier has lost {lead.url}."
            elif whole and not any(catalogue.state(lead.key) for catalogue in catalogues):
                problems[id_] = f"The frontier takes {lead.url} for done, but no catalogue has it."
    return list(problems.values())


def _settled_leads(catalogues: Sequence[Catalogue], pending: set[str]) -> Iterator[Entry]:
    for catalogue in catalogues:
        for entry, leads in steps(catalogue):
            if entry.key not in pending:
                fetched = [entry] if entry.role in (Role.PAGE, Role.SITEMAP) else []
                yield from (e for e in [*fetched, *leads] if target_of(e.key) != "/robots.txt")
