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

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import copy_bytes
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.copying import REFUSAL_COLUMNS
from webcrawl.repository.job import Job
from webcrawl.repository.storage.objects import StorageError
from webcrawl.repository.storage.rows import Header, Table, digest_of, write_rows
from webcrawl.repository.storage.storage import ARCHIVE, ROWS, Piece, Storage, new_series, worker_of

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
    mark: str = ""
    files: int = 0  # The pieces have this many files.
    visit: int = 0
    change: int = 0  # This is an id in the table `unpublished`.
    run: int = 0
    lengths: dict[str, int] = field(default_factory=dict)  # These go by the name of a WARC file.
    stamps: dict[str, str] = field(default_factory=dict)  # These go by the name of a small file.
    ending: str | None = None

    @property
    def piece(self) -> Piece:
        return Piece(self.series, self.serial, self.mark)


class Publication:
    """A job's side of its series. Any of the job's processes may publish for all of them."""

    def __init__(self, job: Job, storage: Storage, piece_size: int) -> None:
        self._job = job
        self._storage = storage
        self._piece_size = piece_size
        self._latest: Piece | None = None  # This process knows this piece to be in the storage.
        self._has_caught_up = False

    @property
    def position(self) -> tuple[str, int] | None:
        """Return a series and a piece's number, short of which the storage lacks finished pages."""
        latest = self._latest
        return latest and (latest.series, latest.serial + (not self._has_caught_up))

    def begin(self, worker: str) -> None:
        """Carry on with the job's series if the storage has all of it, or else begin a new one."""
        with self._catalogue() as db:
            sent, _ = _extents(db)
            if not sent or worker_of(sent.series) != worker:
                _begin_series(db, worker)
                return
            files = self._storage.files(sent.series)
            if sum(piece.serial <= sent.serial for piece, _ in files) < sent.files:
                self._begin_again(db, sent)

    def publish(self) -> bool:
        """Publish the next piece, and return whether all that was committed before is published."""
        with self._catalogue() as db:
            sent, planned = _extents(db)
            assert sent, "the series has begun"
            # A folder that is no longer mounted could still be written to.
            if not self._storage.label():
                raise StorageError("its storage.json is gone, as from a folder that is not mounted")
            there = set(self._storage.pieces(sent.series, since=sent.serial))
            if sent.serial and sent.piece not in there:
                self._begin_again(db, sent)
                return False
            if there - {sent.piece, (planned or sent).piece}:
                raise UserError(
                    f"The storage {self._storage.location} has pages of the job {self._job.path} "
                    "that the job itself lacks, so this is an older copy. Go on in a new "
                    "directory: `webcrawl merge` makes one from the storage."
                )
            self._latest, is_all = sent.piece, False
            if not planned:
                planned, is_all = self._plan(db, sent)
                if planned == sent:
                    self._has_caught_up = True
                    return True
                planned = replace(planned, serial=sent.serial + 1, mark=secrets.token_hex(3))
                _record(db, sent, planned)
            if planned.piece not in there:
                self._send(db, sent, planned)
            has_records = any(self._ranges(sent, planned))
            with db.transaction():
                db.execute("DELETE FROM unpublished WHERE id <= ?", planned.change)
                _record(db, replace(planned, files=sent.files + 1 + has_records), None)
            self._latest = planned.piece
            self._has_caught_up |= is_all
            return is_all

    def _begin_again(self, db: Database, sent: Extent) -> None:
        logger.warning(
            "The storage %s lacks what this job has published, so all is published again.",
            self._storage.location,
        )
        self._has_caught_up = False
        _begin_series(db, worker_of(sent.series))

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
        counts = replace(sent, visit=visit, change=change or sent.change, run=run, lengths=lengths)
        return replace(counts, stamps=stamps, ending=ending if is_all else None), is_all

    def _send(self, db: Database, sent: Extent, planned: Extent) -> None:
        folder, ranges = self._job.path, list(self._ranges(sent, planned))
        with TemporaryFile(dir=folder) as archive, TemporaryFile(dir=folder) as rows:
            for name, start, end in ranges:
                with (self._job.warc_dir / name).open("rb") as file:
                    file.seek(start)
                    copy_bytes(file, archive, end - start)
            changed = planned.stamps.items() - sent.stamps.items()
            header = Header(
                published_at=time.time(),
                seconds=db.value("SELECT seconds FROM progress"),
                ending=planned.ending,
                ranges=ranges,
                digest=digest_of(archive),
                lengths=dict(planned.lengths.items() - sent.lengths.items()),
                files={name: (folder / name).read_text() for name, _ in changed},
                visit_columns=[n for (n,) in db.rows("name", "pragma_table_info('visits')")][1:],
            )
            write_rows(rows, header, _tables(db, sent, planned, header.visit_columns))
            if ranges:
                self._storage.put(planned.piece, ARCHIVE, archive)
            self._storage.put(planned.piece, ROWS, rows)

    def _ranges(self, sent: Extent, planned: Extent) -> Iterator[tuple[str, int, int]]:
        """Yield the new parts of the WARC files, without any bytes that the job has lost."""
        for name, length in planned.lengths.items():
            start, path = sent.lengths.get(name, 0), self._job.warc_dir / name
            if start < length and path.exists() and start < (size := path.stat().st_size):
                yield name, start, min(length, size)


def _begin_series(db: Database, worker: str) -> None:
    with db.transaction():
        db.execute("DELETE FROM unpublished")
        db.execute("INSERT INTO unpublished (key) SELECT key FROM urls WHERE visit IS NULL")
        db.execute("INSERT INTO unpublished (entry) SELECT entry FROM yields")
        _record(db, Extent(new_series(worker)), None)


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
