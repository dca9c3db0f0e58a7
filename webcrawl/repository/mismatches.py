"""Where a job's WARC files hold more or less than its catalogue says."""

import json
import logging
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

from webcrawl.core.database import Database
from webcrawl.core.files import sync_directory
from webcrawl.repository.bodies import read_member
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job

logger = logging.getLogger(__name__)

# This finds each page whose body lay beyond the given sizes of the given files. A body that was
# stored again serves the visits that were recorded after it, whenever their requests began.
_WITHOUT_BODY = """
    WITH lost AS (
        SELECT visits.id, payload_digest AS digest FROM visits CROSS JOIN json_each(?) AS file
        WHERE warc_file = file.key AND warc_offset + warc_length > file.value
    ), kept AS (
        SELECT digest, min(id) AS since
        FROM visits JOIN bodies ON digest = payload_digest AND date = fetched_at
        WHERE digest IN (SELECT digest FROM lost) AND id NOT IN (SELECT id FROM lost)
        GROUP BY digest
    )
    SELECT urls.key, urls.url
    FROM urls JOIN visits ON visits.id = visit LEFT JOIN kept ON digest = payload_digest
    WHERE urls.outcome IN ('stored', 'duplicate') AND urls.role != 'robots' AND (
        visit IN (SELECT id FROM lost)
        OR payload_digest IN (SELECT digest FROM lost) AND size > 0 AND coalesce(visit < since, 1)
    )
"""


def surplus(job: Job, catalogue: Catalogue) -> dict[Path, int]:
    """Return the files with bytes that the catalogue does not know, and where those begin."""
    listed = catalogue.warc_lengths()
    paths = sorted(job.warc_dir.glob("webcrawl-*.warc.gz"))
    starts = {path: listed.get(path.name, 0) for path in paths}
    return {path: start for path, start in starts.items() if path.stat().st_size > start}


def is_outdated(job: Job, catalogue: Catalogue) -> bool:
    """Return whether the catalogue lacks committed visits, as one restored from a copy does."""
    unlisted = {path.name for path in surplus(job, catalogue)} - catalogue.warc_lengths().keys()
    return job.committed_visits() > catalogue.last_visit() or bool(unlisted)


def shortfall(job: Job, catalogue: Catalogue) -> dict[str, int]:
    """Return the files that are missing or cut short, each with the length that it has."""
    listed = catalogue.warc_lengths()
    paths = (job.warc_dir / name for name in listed)
    sizes = {path.name: path.stat().st_size if path.exists() else 0 for path in paths}
    return {name: size for name, size in sizes.items() if size < listed[name]}


def lost_bodies(job: Job, catalogue: Catalogue) -> dict[str, str]:
    """Return the URL of each stored page whose body is in no file, by its key."""
    sizes = shortfall(job, catalogue)
    return dict(catalogue.tuples(_WITHOUT_BODY, json.dumps(sizes))) if sizes else {}


def reconcile(job: Job, db: Database, catalogue: Catalogue) -> None:
    """Make the files fit to be added to, and have no new record refer to a lost body."""
    for path, start in surplus(job, catalogue).items():
        _set_aside(job, path, start)
    for (name,) in db.rows("name", "warc_files WHERE NOT length"):
        (job.warc_dir / name).unlink(missing_ok=True)
        db.execute("DELETE FROM warc_files WHERE name = ?", name)
    for name, size in shortfall(job, catalogue).items():
        path = job.warc_dir / name
        logger.warning("%s is missing or cut short. refresh=all stores its pages again.", path)
        lost = "SELECT payload_digest, fetched_at FROM visits"
        lost += " WHERE warc_file = ? AND warc_offset + warc_length > ?"
        db.execute(f"DELETE FROM bodies WHERE (digest, date) IN ({lost})", name, size)


def _set_aside(job: Job, path: Path, start: int) -> None:
    """Move what was written and never committed out of a file. Its pages are fetched again."""
    name = f"{start}-{path.name}{'' if _is_whole(path, start) else '.part'}"
    with path.open("rb") as source, job.aside(name).open("xb") as copy:
        source.seek(start)
        shutil.copyfileobj(source, copy)
        copy.flush()
        os.fsync(copy.fileno())
    sync_directory(job.aside_dir)
    if start:
        os.truncate(path, start)
    else:
        path.unlink()


def _is_whole(path: Path, start: int) -> bool:
    """Return whether a file holds only whole records from an offset on."""
    with path.open("rb") as file, suppress(ValueError, zlib.error):
        file.seek(start)
        while file.peek(1):
            read_member(file)
        return True
    return False
