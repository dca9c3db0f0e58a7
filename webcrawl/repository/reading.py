"""Opening a job's SQLite files for the commands that must leave the job as it is."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from webcrawl.core.database import Database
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
    with suppress(OSError, sqlite3.OperationalError):
        has_pages = Path(f"{path}-wal").stat().st_size > _LOG_HEADER
        if has_pages and not Job(path.parent).is_running():
            index = "&readonly_shm=1" if Path(f"{path}-shm").exists() else ""
            return Database(path, parameters=f"mode=ro{index}")
    return Database(path, parameters="mode=rw")
