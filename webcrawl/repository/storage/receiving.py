"""Adding the pieces that are new in a storage to a merged job."""

from collections.abc import Iterable, Iterator
from gzip import BadGzipFile
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from isal.isal_zlib import error as PackingError

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.repository.copying import add_records, add_visits, note_length
from webcrawl.repository.job import Job
from webcrawl.repository.storage.rows import Header, Table, digest_of, read_rows
from webcrawl.repository.storage.storage import (
    ARCHIVE,
    ROWS,
    DamagedPieceError,
    Piece,
    Storage,
    worker_of,
)

_TABLES = {"refusal": "refuse", "yield": "yields", "run": "runs"}
_DAMAGE: tuple[Any, ...] = (ValueError, TypeError, KeyError, EOFError, BadGzipFile, PackingError)


def receive(storage: Storage, target: Job, db: Database) -> int:
    """Take in each new piece, in a transaction of its own, and return the number of new visits."""
    count, names = 0, storage.series()
    latest = {worker_of(series): series for series in names}
    for series in names:
        try:
            for piece in _new_pieces(storage, series, target, db):
                count += _take(storage, piece, target, db)
        except DamagedPieceError:
            if series == latest[worker_of(series)]:  # Otherwise the later series has it all.
                raise
    return count


def has_piece(db: Database, series: str, serial: int) -> bool:
    return serial <= (db.value("SELECT serial FROM series WHERE name = ?", series) or 0)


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


def _new_pieces(storage: Storage, series: str, target: Job, db: Database) -> Iterator[Piece]:
    known = db.execute("SELECT serial, mark FROM series WHERE name = ?", series).fetchone()
    taken = Piece(series, *known or (0, ""))
    pieces = storage.pieces(series, since=taken.serial)
    if any(piece.serial == taken.serial and piece != taken for piece in pieces):
        raise UserError(
            f"The storage {storage.location} has gone on from an older copy, so it no longer "
            f"matches {target.path}. Move that directory away, and run this again."
        )
    for serial, piece in enumerate((one for one in pieces if one != taken), taken.serial + 1):
        if piece.serial != serial:
            raise DamagedPieceError(Piece(series, serial, ""), "is missing")
        yield piece


def _take(storage: Storage, piece: Piece, target: Job, db: Database) -> int:
    with TemporaryFile(dir=target.path) as rows, TemporaryFile(dir=target.path) as archive:
        storage.get(piece, ROWS, rows)
        try:
            header, tables = read_rows(rows)
            if header.ranges:
                storage.get(piece, ARCHIVE, archive)
            if digest_of(archive) != header.digest:
                raise ValueError("its archive does not match its digest")
            _keep_files(header, _publisher(target, piece.series))
            with db.transaction():
                _take_records(header, archive, target, db)
                count = _take_rows(header, tables, db)
                db.execute("UPDATE progress SET seconds = max(seconds, ?)", header.seconds)
                news = (*piece, header.published_at, header.ending)
                db.execute("REPLACE INTO series VALUES (?, ?, ?, ?, ?)", *news)
        except _DAMAGE as error:
            raise DamagedPieceError(piece, f"is damaged ({error})") from None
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
    for name, length in header.lengths.items():  # What the job has lost shows as lost here too.
        note_length(db, name, length)


def _take_rows(header: Header, tables: Iterable[Table], db: Database) -> int:
    count = 0
    for kind, rows in tables:
        for batch in batches(rows, 100):
            if kind == "visit":
                count += add_visits(db, header.visit_columns, batch)
            else:
                db.insert(_TABLES[kind], batch)
    return count
