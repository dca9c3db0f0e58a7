"""A job's WARC files: appended to, and rolled by size."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from webcrawl.core.database import Database
from webcrawl.core.files import sync_directory
from webcrawl.fetch.messages import Exchange
from webcrawl.repository.warc import Body, RecordMaker, digest

_BUFFER = 1024 * 1024


class Placement(NamedTuple):
    """Where a response or revisit record lies."""

    payload_digest: str | None
    file: str
    offset: int
    length: int


class ToArchive(NamedTuple):
    exchange: Exchange
    confirms: str | None = None  # A 304 confirms the payload that has this digest.
    screenshot: tuple[str, bytes] | None = None  # These are a page's URL and its picture.


class Archive:
    """The writer of WARC files. The catalogue stores how much of each file is committed."""

    def __init__(self, directory: Path, db: Database, worker: str, file_size: int) -> None:
        self._directory = directory
        self._db = db
        self._worker = worker
        self._file_size = file_size
        self._records = RecordMaker()
        self._file: BinaryIO | None = None
        self._name = ""
        self._lengths: dict[str, int] = {}  # These files have been written since the last commit.
        self._new_bodies: dict[str, Body] = {}
        directory.mkdir(exist_ok=True)

    def write(self, captures: Sequence[ToArchive]) -> list[Placement]:
        """Put records on the disk. They count once `commit` has run in a transaction."""
        digests = [one.confirms or digest(one.exchange.body) for one in captures]
        source = "bodies WHERE digest IN (SELECT value FROM json_each(?))"
        rows = self._db.rows("digest, url, date, record_id", source, json.dumps(digests))
        known = {row[0]: Body(*row) for row in rows}
        pairs = zip(captures, digests, strict=True)
        placements = [self._append(capture, payload, known) for capture, payload in pairs]
        self._sync()
        return placements

    def commit(self) -> None:
        # Another process of the job may have stored the same body meanwhile.
        self._db.insert("bodies", list(self._new_bodies.values()), "OR IGNORE")
        for name, length in self._lengths.items():
            self._db.execute("UPDATE warc_files SET length = ? WHERE name = ?", length, name)
        self._new_bodies, self._lengths = {}, {}

    def _append(self, capture: ToArchive, payload: str, known: dict[str, Body]) -> Placement:
        exchange = capture.exchange
        shareable = is_shareable(exchange)
        same = known.get(payload) if shareable or exchange.head.status == 304 else None
        response, body = self._records.response(exchange, payload, same)
        if shareable and not same:
            known[payload] = self._new_bodies[payload] = body
        file = self._file_with_room()
        offset = file.tell()
        request = self._records.request(exchange, body)
        picture = self._records.screenshot(*capture.screenshot, body) if capture.screenshot else b""
        self._lengths[self._name] = offset + sum(map(file.write, (response, request, picture)))
        return Placement(body.digest or None, self._name, offset, len(response))

    def _file_with_room(self) -> BinaryIO:
        if self._file and self._file.tell() < self._file_size:
            return self._file
        self._sync()
        self.close()
        serial = self._db.value("SELECT count(*) FROM warc_files")
        while (self._directory / (name := f"webcrawl-{self._worker}-{serial:05}.warc.gz")).exists():
            serial += 1
        self._db.execute("INSERT INTO warc_files VALUES (?, 0)", name)
        self._name, self._file = name, (self._directory / name).open("xb", _BUFFER)
        self._file.write(self._records.info(name, time.time()))
        sync_directory(self._directory)
        return self._file

    def _sync(self) -> None:
        if self._file and self._lengths:
            self._file.flush()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


def is_shareable(exchange: Exchange) -> bool:
    """Return whether revisit records may refer to a body. Replay tools look among whole GETs."""
    is_whole = bool(exchange.body) and not exchange.cut_by and exchange.head.status == 200
    return is_whole and exchange.request.startswith(b"GET ")
