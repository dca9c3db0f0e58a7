"""Adding the pieces that are new in a storage to a merged job."""

from collections.abc import Iterable
from gzip import BadGzipFile
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from isal.isal_zlib import error as PackingError

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.files import write_whole
from webcrawl.repository.copying import add_records, add_visits
from webcrawl.repository.job import Job
from webcrawl.repository.storage.objects import StorageError
from webcrawl.repository.storage.rows import Header, Table, read_rows
from webcrawl.repository.storage.storage import ARCHIVE, ROWS, Storage

_TABLES = {"refusal": "refuse", "yield": "yields", "run": "runs"}
_DAMAGE: tuple[Any, ...] = (ValueError, TypeError, KeyError, EOFError, BadGzipFile, PackingError)


def receive(storage: Storage, target: Job, db: Database) -> int:
    """Take in each new piece, in a transaction of its own, and return the number of new visits."""
    count = 0
    for series in storage.series():
        taken = db.value("SELECT serial FROM series WHERE name = ?", series) or 0
        for serial in range(taken + 1, storage.last_serial(series, since=taken + 1) + 1):
            try:
                count += _take(storage, series, serial, target, db)
            except _DAMAGE as error:
                raise StorageError(f"piece {serial} of {series} is damaged ({error})") from None
    return count


def publishers(target: Job, db: Database) -> list[Job]:
    """Return the jobs whose pieces a merged job holds. Of each, it has only the small files."""
    jobs = (_publisher(target, name) for (name,) in db.rows("name", "series"))
    by_start = sorted(((job.manifest(), job) for job in jobs), key=lambda one: one[0].started_at)
    return list({manifest.worker: job for manifest, job in by_start}.values())


def latest_news(db: Database) -> tuple[float, str | None]:
    """Return when the latest piece was published, and how its worker had ended by then."""
    latest = "SELECT published_at, ending FROM series ORDER BY published_at DESC"
    published_at, ending = db.execute(latest).fetchone() or (0.0, None)
    return published_at, ending


def _publisher(target: Job, series: str) -> Job:
    return Job(target.publishers_dir / Path(series).name)


def _take(storage: Storage, series: str, serial: int, target: Job, db: Database) -> int:
    with TemporaryFile(dir=target.path) as rows, TemporaryFile(dir=target.path) as archive:
        storage.get(series, serial, ROWS, rows)
        header, tables = read_rows(rows)
        if header.ranges:
            storage.get(series, serial, ARCHIVE, archive)
        _keep_files(header, _publisher(target, series))
        with db.transaction():
            _take_records(header, archive, target, db)
            count = _take_rows(header, tables, db)
            db.execute("UPDATE progress SET seconds = max(seconds, ?)", header.seconds)
            news = (series, serial, header.published_at, header.ending)
            db.execute("REPLACE INTO series VALUES (?, ?, ?, ?)", *news)
        return count


def _keep_files(header: Header, publisher: Job) -> None:
    publisher.path.mkdir(parents=True, exist_ok=True)
    for path in publisher.small_files:
        if path.name in header.files:
            write_whole(path, header.files[path.name])


def _take_records(header: Header, archive: IO[bytes], target: Job, db: Database) -> None:
    offset = 0
    for name, start, end in header.ranges:
        archive.seek(offset)
        add_records(target, db, name, archive, start, end)
        offset += end - start


def _take_rows(header: Header, tables: Iterable[Table], db: Database) -> int:
    count = 0
    for kind, rows in tables:
        for batch in batches(rows, 100):
            if kind == "visit":
                count += add_visits(db, header.visit_columns, batch)
            else:
                db.insert(_TABLES[kind], batch)
    return count
