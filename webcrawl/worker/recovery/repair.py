"""Repairing jobs: first their catalogues from their archives, and then the frontier from those."""

import asyncio
import logging
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from webcrawl.core.database import Database, scratch_database
from webcrawl.core.errors import UserError
from webcrawl.fetch.messages import NotNowError
from webcrawl.frontier.contract import Tally
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.entry import Entry
from webcrawl.repository.agreement import measure_of
from webcrawl.repository.catalogue import PARTIAL, Catalogue, open_catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.log import steps
from webcrawl.repository.maintenance.jobs import known_workers, not_among
from webcrawl.repository.maintenance.rebuild import rebuild
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.mismatches import is_outdated, surplus
from webcrawl.repository.originals import reclassify_all
from webcrawl.repository.reading import open_to_read
from webcrawl.worker.parsing.pool import Readers
from webcrawl.worker.recovery.reading_back import Leads, ReadingBack
from webcrawl.worker.recovery.visits import Replay

logger = logging.getLogger(__name__)

_ITEMS_ARE_LOST = (
    "The archive does not hold a spider's items, so those that the catalogue lacked are lost. To "
    "get them, run the spider again with a new JOBDIR."
)


class Repair(NamedTuple):
    visits: int  # This many were read back from the archives.
    tally: Tally | None  # This counts the new frontier, unless the old one had to stay.
    obstacle: str = ""  # This says why it had to.


def repair(jobs: Sequence[Job], given: Mapping[str, Any], *, force: bool) -> Repair:
    with ExitStack() as stack:
        for job in jobs:
            job.manifest()
            stack.enter_context(job.locked())
        lacking = [job for job in jobs if _renew_if_lost(job) or _is_behind(job)]
        visits = sum(map(_read_back, lacking))
        # The frontier takes pages for done that the archive lacks, such as those with noindex.
        is_whole_fleet = not not_among(jobs, known_workers(jobs))
        try:
            tally = rebuild(jobs, given, force=force or (bool(lacking) and is_whole_fleet))
        except UserError as error:
            if not lacking:
                raise
            is_own = jobs[0].manifest().own_spider
            repaired = Repair(visits, None, _ITEMS_ARE_LOST if is_own else str(error))
        else:
            repaired = Repair(visits, tally)
        for job in lacking:
            with closing(Catalogue(job.catalogue_path)) as catalogue:
                job.note_committed(catalogue.last_visit())
        return repaired


def repair_if_outdated(job: Job, given: Mapping[str, Any]) -> None:
    """Repair a job that is about to be resumed, if its catalogue is from an older copy."""
    if _is_behind(job):
        logger.warning("%s is older than the archive, and is being mended.", job.catalogue_path)
        visits, _, obstacle = repair([job], given, force=False)
        logger.info("Read %d visits back from the archive.", visits)
        if obstacle:
            logger.warning("The frontier stays as it is. %s", obstacle)


def _is_behind(job: Job) -> bool:
    with closing(Catalogue(job.catalogue_path)) as catalogue:
        if catalogue.progress()[1] == PARTIAL:
            return False
        if is_outdated(job, catalogue):
            return True
        if job.committed_path.exists() or not surplus(job, catalogue):
            return False
        # Format 1 kept no count beside the catalogue, but its frontier has one.
        pages = catalogue.pages_visited()
    if job.manifest().redis_url:
        worker = job.manifest().worker
        return any(one.name == worker and one.pages > pages for one in known_workers([job]))
    with (
        suppress(sqlite3.DatabaseError),
        closing(SqliteStore(open_to_read(job.frontier_path))) as store,
    ):
        return store.tally().pages > pages
    return False


def _renew_if_lost(job: Job) -> bool:
    """Put an empty catalogue in the place of one that is missing or damaged, and say if so."""
    path = job.catalogue_path
    with suppress(sqlite3.DatabaseError), closing(open_to_read(path)) as db:
        if not db.is_empty and db.value("PRAGMA quick_check(1)") == "ok":
            return False
    for part in (Path(f"{path}{ending}") for ending in ("-shm", "-wal", "")):
        if part.exists():
            part.rename(job.aside(part.name))
    open_catalogue(path).close()
    return True


def _read_back(job: Job) -> int:
    migrate_job(job, skip=[job.frontier_path])
    shutil.rmtree(job.search_dir, ignore_errors=True)  # It knows the visits by their old ids.
    # One transaction holds it all, so a repair that is killed starts again.
    with closing(open_catalogue(job.catalogue_path)) as db, db.transaction():
        with ThreadPoolExecutor(1) as thread:  # A crawl that is starting has its own event loop.
            visits = thread.submit(asyncio.run, _replay(job, db)).result()
        with TemporaryDirectory() as folder, closing(SqliteStore(Path(folder, "index"))) as store:
            reclassify_all(db, store.index, measure_of(job.manifest()))
        db.execute("UPDATE progress SET ending = 'shutdown'")
    return visits


async def _replay(job: Job, db: Database) -> int:
    manifest, readers = job.manifest(), Readers(1)
    with closing(Catalogue(job.catalogue_path)) as catalogue, scratch_database() as scratch:
        replay, leads = Replay(manifest, readers, catalogue.latest_run()[0]), Leads(scratch)
        leads.add(map(Entry.of, manifest.seeds))
        for entry, found in steps(catalogue):
            leads.add([entry, *found])
        try:
            return await ReadingBack(job, db, replay, leads).run(surplus(job, catalogue))
        finally:
            readers.close(NotNowError("the repair is over"))
