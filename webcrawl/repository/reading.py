"""Opening a job's SQLite files for the commands that must leave the job as it is."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from webcrawl.core.database import Database
from webcrawl.core.files import check_access
from webcrawl.repository.job import Job
from webcrawl.repository.migrations.files import adapt

_LOG_HEADER = 32  # SQLite cannot read a log of just these bytes unless it may write the index.


def open_to_read(path: Path) -> Database:
    """Return a connection through which a file of any known format looks like a present one."""
    db = open_untouched(path)
    db.execute("PRAGMA temp_store = FILE")  # A reader's sorts may be of any size.
    adapt(db)
    return db


def open_untouched(path: Path) -> Database:
    """Return a connection that leaves alone the write-ahead log of a crawl that was killed.

    An ordinary connection would rewrite the log's index, and fold the log into the file on
    closing. It is the right one where there is no log, because it removes the empty one that it
    makes, and beside a running crawl, whose connections may be in this very process.
    """
    check_access(path)
    job = Job(path.parent)
    with suppress(OSError, sqlite3.OperationalError):
        has_pages = Path(f"{path}-wal").stat().st_size > _LOG_HEADER
        if has_pages and not job.is_running():
            index = "&readonly_shm=1" if Path(f"{path}-shm").exists() else ""
            return Database(path, parameters=f"mode=ro{index}")
    if (job.is_writable and os.access(path, os.W_OK)) or not path.exists():
        return Database(path, parameters="mode=rw")
    # In another user's job no log can be made, and at rest none is needed.
    return Database(path, parameters="mode=ro" if job.is_running() else "mode=ro&immutable=1")
