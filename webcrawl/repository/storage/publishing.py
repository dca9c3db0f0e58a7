"""Publishing what a job has committed, one piece after another.

The catalogue records how far the job is published. A piece's extent is recorded before the piece
is sent, so after a crash the same number stands for the same piece.
"""

import fcntl
import json
import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from tempfile import TemporaryFile
from typing import IO

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import copy_bytes
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.copying import REFUSAL_COLUMNS
from webcrawl.repository.job import Job
from webcrawl.repository.storage.objects import StorageError
from webcrawl.repository.storage.rows import Header, Table, write_rows
from webcrawl.repository.storage.storage import ARCHIVE, ROWS, Storage

logger = logging.getLogger(__name__)

_CHANGES_PER_PIECE = 50_000
_ROW_SIZE = 500  # A visit takes about this many bytes besides its long columns and its request.
_VISIT_SIZES = f"""
    SELECT id, warc_file, warc_offset + warc_length, {_ROW_SIZE} + coalesce(warc_length, 0)
        + coalesce(length(text), 0) + coalesce(length(markdown), 0)
        + coalesce(length(markup), 0) + coalesce(length(links), 0)
    FROM visits WHERE id > ? ORDER BY id
"""


@dataclass(frozen=True)
class Extent:
    """How much of a job lies in the pieces of its series, up to one of them."""

    series: str
    serial: int = 0
    visit: int = 0
    change: int = 0  # This is an id in the table `unpublished`.
    run: int = 0
    lengths: dict[str, int] = field(default_factory=dict)  # These go by the name of a WARC file.
    stamps: dict[str, str] = field(default_factory=dict)  # These go by the name of a small file.
    ending: str | None = None


class Publication:
    """A job's side of its series. Any of the job's processes may publish for all of them."""

    def __init__(self, job: Job, storage: Storage, piece_size: int) -> None:
        self._job = job
        self._storage = storage
        self._piece_size = piece_size

    def begin(self, worker: str) -> None:
        """Carry on with the job's series if the storage has it, or else publish the job anew."""
        with self._catalogue() as db:
            sent, planned = _extents(db)
            if sent and sent.series.startswith(f"{worker}-"):
                last = self._storage.last_serial(sent.series, since=sent.serial)
                if last > (planned or sent).serial:
                    raise UserError(
                        f"The storage {self._storage.location} has later pages of the job "
                        f"{self._job.path} than the job itself, which must be an older copy. Go "
                        "on in a new directory: `webcrawl merge` makes one from the storage."
                    )
                if last >= sent.serial:
                    return
                logger.warning(
                    "The storage %s lacks what this job has published, so all is published again.",
                    self._storage.location,
                )
            with db.transaction():
                db.execute("DELETE FROM unpublished")
                db.execute("INSERT INTO unpublished (key) SELECT key FROM urls WHERE visit IS NULL")
                db.execute("INSERT INTO unpublished (entry) SELECT entry FROM yields")
                _record(db, Extent(f"{worker}-{secrets.token_hex(3)}"), None)

    def publish(self) -> bool:
        """Publish the next piece, and return whether all that was committed before is published."""
        with self._catalogue() as db:
            sent, planned = _extents(db)
            assert sent, "the series has begun"
            # A folder that is no longer mounted could still be written to.
            if not self._storage.label():
                raise StorageError("its storage.json is gone, as from a folder that is not mounted")
            is_sent = is_all = False
            if planned:
                is_sent = bool(self._storage.last_serial(sent.series, since=planned.serial))
            else:
                planned, is_all = self._plan(db, sent)
                if planned == sent:
                    return True
                _record(db, sent, planned := replace(planned, serial=sent.serial + 1))
            if not is_sent:
                self._send(db, sent, planned)
            with db.transaction():
                db.execute("DELETE FROM unpublished WHERE id <= ?", planned.change)
                _record(db, planned, None)
            return is_all

    @contextmanager
    def _catalogue(self) -> Iterator[Database]:
        with self._job.publishing_lock_path.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with closing(open_catalogue(self._job.catalogue_path)) as db:
                yield db

    def _plan(self, db: Database, sent: Extent) -> tuple[Extent, bool]:
        """Return the extent after one more piece, and whether that is all that there is."""
        db.execute("BEGIN")
        visit, size, lengths = sent.visit, 0, dict(sent.lengths)
        with closing(db.execute(_VISIT_SIZES, sent.visit)) as visits:
            for visit, name, end, more in visits:  # noqa: B007
                if name:
                    lengths[name] = max(lengths.get(name, 0), end)
                if (size := size + more) >= self._piece_size:
                    break
        if has_room := size < self._piece_size:
            lengths |= dict(db.rows("name, length", "warc_files WHERE length"))
        changes = "SELECT max(id), count(*) FROM (SELECT id FROM unpublished ORDER BY id LIMIT ?)"
        change, count = db.execute(changes, _CHANGES_PER_PIECE).fetchone()
        run = db.value("SELECT coalesce(max(number), 0) FROM runs")
        ending = db.value("SELECT ending FROM progress")
        db.execute("COMMIT")
        is_all = has_room and count < _CHANGES_PER_PIECE
        found = {path.name: path.stat() for path in self._job.small_files if path.exists()}
        stamps = {name: f"{stat.st_mtime_ns} {stat.st_size}" for name, stat in found.items()}
        change, ending = change or sent.change, ending if is_all else None
        return Extent(sent.series, sent.serial, visit, change, run, lengths, stamps, ending), is_all

    def _send(self, db: Database, sent: Extent, planned: Extent) -> None:
        piece, folder = (planned.series, planned.serial), self._job.path
        with TemporaryFile(dir=folder) as archive, TemporaryFile(dir=folder) as rows:
            ranges = list(self._copy_records(sent, planned, archive))
            changed = (
                name for name, stamp in planned.stamps.items() if stamp != sent.stamps.get(name)
            )
            files = {name: (folder / name).read_text() for name in changed}
            seconds = db.value("SELECT seconds FROM progress")
            columns = [name for (name,) in db.rows("name", "pragma_table_info('visits')")][1:]
            header = Header(time.time(), seconds, planned.ending, ranges, files, columns)
            write_rows(rows, header, _tables(db, sent, planned, columns))
            if ranges:
                self._storage.put(*piece, ARCHIVE, archive)
            self._storage.put(*piece, ROWS, rows)

    def _copy_records(
        self, sent: Extent, planned: Extent, into: IO[bytes]
    ) -> Iterator[tuple[str, int, int]]:
        """Copy the new parts of the WARC files. One that the job has lost is left out."""
        for name, end in planned.lengths.items():
            start, path = sent.lengths.get(name, 0), self._job.warc_dir / name
            if start < end and path.exists() and path.stat().st_size >= end:
                with path.open("rb") as file:
                    file.seek(start)
                    copy_bytes(file, into, end - start)
                yield name, start, end


def _tables(db: Database, sent: Extent, planned: Extent, columns: list[str]) -> Iterator[Table]:
    visits = f"SELECT {', '.join(columns)} FROM visits WHERE id > ? AND id <= ? ORDER BY id"
    yield "visit", db.execute(visits, sent.visit, planned.visit)
    changed = "FROM unpublished WHERE id <= ?"
    refusals = f"SELECT {REFUSAL_COLUMNS} FROM urls WHERE visit IS NULL AND key IN"
    yield "refusal", db.execute(f"{refusals} (SELECT key {changed})", planned.change)
    yields = f"SELECT * FROM yields WHERE entry IN (SELECT entry {changed})"
    yield "yield", db.execute(yields, planned.change)
    yield "run", db.execute("SELECT * FROM runs WHERE number > ?", sent.run)


def _extents(db: Database) -> tuple[Extent | None, Extent | None]:
    texts = db.execute("SELECT sent, planned FROM publication").fetchone() or (None, None)
    sent, planned = (Extent(**json.loads(text)) if text else None for text in texts)
    return sent, planned


def _record(db: Database, sent: Extent, planned: Extent | None) -> None:
    texts = (extent and json.dumps(asdict(extent)) for extent in (sent, planned))
    db.execute("REPLACE INTO publication (rowid, sent, planned) VALUES (1, ?, ?)", *texts)
