"""Migrating a job directory, and reading one that has not been migrated."""

import logging
import sqlite3
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from pathlib import Path

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import sync_directory
from webcrawl.core.formats import FORMAT
from webcrawl.repository.job import Job
from webcrawl.repository.migrations.to_2 import files as to_2

logger = logging.getLogger(__name__)

_MIGRATIONS = {2: to_2}  # Each migration is listed under the format that it leads to.
_WAIT_FOR_READERS = 10.0


def adapt(db: Database) -> None:
    """Add the temporary views by which an older file reads as one of the present format."""
    for version in range(db.format + 1, FORMAT + 1):
        for view in _MIGRATIONS[version].VIEWS.get(db.path.name, ()):
            db.execute(view)


def migrate_job(job: Job, *, skip: Iterable[Path] = ()) -> None:
    """Bring a job directory to the present format, apart from the files in `skip`.

    The job is locked meanwhile. A job that has the present format may be running.
    """
    paths = [job.catalogue_path, job.frontier_path, job.clicks_path]
    paths = [path for path in paths if path not in skip and path.exists()]
    with ExitStack() as stack:
        if job.exists() and job.manifest().format < FORMAT:
            stack.enter_context(locked_for_migration(job))
            logger.warning(
                "Migrating %s to format %d, which older releases refuse.", job.path, FORMAT
            )
            job.save(job.manifest())
            sync_directory(job.path)
        for path in paths:
            # Damage to the click counts is no reason to keep a crawl from resuming.
            ignored = [sqlite3.DatabaseError] if path == job.clicks_path else []
            with suppress(*ignored), closing(_open(path)) as db:
                _migrate_file(db)


def locked_for_migration(job: Job) -> AbstractContextManager[None]:
    """Hold the job's lock, or raise UserError to name the crawl that must be stopped first."""
    if job.is_running():
        raise UserError(
            f"The job {job.path} must be migrated to format {FORMAT} before this release can write "
            f"to it, but a crawl is running in it (process {job.lock_path.read_text()}). Stop that "
            "crawl with Ctrl-C, and try again."
        )
    return job.locked()


def _migrate_file(db: Database) -> None:
    """Run each format's steps in one transaction, which also sets the file's version."""
    while db.format < FORMAT and not db.is_empty:
        with db.transaction():
            version = db.format + 1
            if version > FORMAT:  # Another process has just migrated the file.
                return
            for step in _MIGRATIONS[version].STEPS.get(db.path.name, ()):
                step(db)
            db.execute(f"PRAGMA user_version = {version}")


def _open(path: Path) -> Database:
    """Open a file for writing, once no thread of this process has its log open read-only.

    SQLite shares one index of the log among the connections of a process, so a dashboard that is
    reading a killed job cannot write to it at that same moment.
    """
    give_up = time.monotonic() + _WAIT_FOR_READERS
    while True:
        db = Database(path, durable=True)
        try:
            with db.transaction():
                return db
        except sqlite3.OperationalError as error:
            db.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY or time.monotonic() > give_up:
                raise
        time.sleep(0.01)
