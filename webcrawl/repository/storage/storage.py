"""The layout of a crawl's storage.

    storage.json                            names the crawl and the format
    pieces/SERIES/00000001-MARK.warc.gz     the archive's records that were new
    pieces/SERIES/00000001-MARK.jsonl.gz    the catalogue's rows that were new

Each job directory publishes a *series* of pieces, numbered without gaps. A piece counts once its
second file is there, and never changes. Its mark is random, so no other piece ever has its name.
"""

import io
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT, check_format
from webcrawl.repository.storage.objects import Folder, Objects, StorageError

ARCHIVE, ROWS = ".warc.gz", ".jsonl.gz"
_LABEL = "storage.json"
_FILE = re.compile(r"(\d+)-(\w+)(\.\w+\.gz)")


class Label(NamedTuple):
    format: int
    crawl_id: str
    token: str  # This tells two crawls apart that had the same id.


class Piece(NamedTuple):
    series: str
    serial: int
    mark: str

    def path(self, part: str) -> str:
        return f"pieces/{self.series}/{self.serial:08}-{self.mark}{part}"


class DamagedPieceError(StorageError):
    def __init__(self, piece: Piece, fault: str) -> None:
        super().__init__(
            f"piece {piece.serial} of {piece.series} {fault}. Restore it. If the worker's "
            "directory still exists, you can instead delete the series and resume that worker"
        )


def new_series(worker: str) -> str:
    """Return a name that sorts after those of the worker's earlier series, which it replaces."""
    return f"{worker}-{time.time_ns() // 1000:x}"


def worker_of(series: str) -> str:
    return series.rpartition("-")[0]


def is_storage(folder: Path) -> bool:
    return (folder / _LABEL).is_file()


class Storage:
    """A crawl's storage. Its methods raise StorageError, which `explained` words for a user."""

    def __init__(self, location: str, settings: Mapping[str, Any]) -> None:
        self.location = location
        with self.explained():
            self._objects = _objects_at(location, settings)

    def label(self) -> Label | None:
        if not self._objects.get(_LABEL, file := io.BytesIO()):
            return None
        try:
            stored = json.loads(file.getvalue())
            check_format(stored["format"], f"The storage {self.location}")
            return Label(**stored)
        except (ValueError, KeyError, TypeError):
            raise StorageError(f"its {_LABEL} is damaged, or is not webcrawl's") from None

    def claim(self, crawl_id: str, token: str) -> None:
        """Make this the storage of a crawl, and prove that it can be written."""
        ours, theirs = Label(FORMAT, crawl_id, token), self.label()
        if theirs and theirs[1:] != ours[1:] and self.series():
            which = "an earlier crawl named" if theirs.crawl_id == crawl_id else "the crawl"
            raise UserError(
                f"The storage {self.location} holds {which} {theirs.crawl_id!r}. Give each crawl "
                "a folder or a prefix of its own. To carry that crawl on, resume one of its jobs, "
                "or make one with `webcrawl merge`."
            )
        self._objects.put(_LABEL, io.BytesIO(json.dumps(ours._asdict()).encode()))

    def series(self) -> list[str]:
        return self._objects.names("pieces")

    def files(self, series: str, since: int = 0) -> list[tuple[Piece, str]]:
        """Return the piece and the part of each file of a series, from a piece's number on."""
        found = map(_FILE.fullmatch, self._objects.names(f"pieces/{series}", after=f"{since:08}"))
        return [(Piece(series, int(file[1]), file[2]), file[3]) for file in found if file]

    def pieces(self, series: str, since: int) -> list[Piece]:
        return [piece for piece, part in self.files(series, since) if part == ROWS]

    def put(self, piece: Piece, part: str, content: IO[bytes]) -> None:
        content.seek(0)
        self._objects.put(piece.path(part), content)

    def get(self, piece: Piece, part: str, into: IO[bytes]) -> None:
        if not self._objects.get(piece.path(part), into):
            raise DamagedPieceError(piece, "is missing")
        into.seek(0)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except StorageError as error:
            raise UserError(f"The storage {self.location} cannot be used: {error}.") from None


def _objects_at(location: str, settings: Mapping[str, Any]) -> Objects:
    if not location.startswith("s3://"):
        return Folder(Path(location))
    try:
        from webcrawl.repository.storage.bucket import Bucket
    except ModuleNotFoundError:
        raise StorageError("it needs boto3. Install that with `pip install boto3`") from None
    return Bucket(location, settings)
