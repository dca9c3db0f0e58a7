"""The layout of a crawl's storage.

    storage.json                       names the crawl and the format
    pieces/SERIES/00000001.warc.gz     the archive's records that were new
    pieces/SERIES/00000001.jsonl.gz    the catalogue's rows that were new

Each job directory publishes a *series* of pieces, numbered without gaps. A piece counts once its
second file is there, and never changes.
"""

import io
import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT, check_format
from webcrawl.repository.storage.objects import Folder, Objects, StorageError

ARCHIVE, ROWS = ".warc.gz", ".jsonl.gz"
_LABEL = "storage.json"


class Label(NamedTuple):
    format: int
    crawl_id: str
    token: str  # This tells two crawls apart that had the same id.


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

    def claim(self, crawl_id: str) -> None:
        """Make this the storage of a crawl, and prove that it can be written."""
        label, has_pieces = self.label(), bool(self.series())
        if label and label.crawl_id != crawl_id and has_pieces:
            raise UserError(
                f"The storage {self.location} holds the crawl {label.crawl_id!r}, and this is "
                f"{crawl_id!r}. Give each crawl a folder or a prefix of its own."
            )
        if not (label and label.crawl_id == crawl_id):
            label = Label(FORMAT, crawl_id, secrets.token_hex(8))
        self._objects.put(_LABEL, io.BytesIO(json.dumps(label._asdict()).encode()))

    def series(self) -> list[str]:
        return self._objects.names("pieces")

    def last_serial(self, series: str, since: int) -> int:
        """Return the number of a series' last piece, or 0 if that is below `since`."""
        names = self._objects.names(f"pieces/{series}", after=f"{since:08}")
        stems = (name.removesuffix(ROWS) for name in names if name.endswith(ROWS))
        return max((int(stem) for stem in stems if stem.isdecimal()), default=0)

    def put(self, series: str, serial: int, part: str, content: IO[bytes]) -> None:
        content.seek(0)
        self._objects.put(f"pieces/{series}/{serial:08}{part}", content)

    def get(self, series: str, serial: int, part: str, into: IO[bytes]) -> None:
        if not self._objects.get(name := f"pieces/{series}/{serial:08}{part}", into):
            raise StorageError(f"{name} is missing. Restore it")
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
