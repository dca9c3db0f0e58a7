"""WACZ 1.1.1: the chosen records as one WARC file, in a ZIP file with their index and pages."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from webcrawl import __version__
from webcrawl.core.database import Database, scratch_database
from webcrawl.core.times import iso_time
from webcrawl.repository.bodies import fields_of, original_of, packed_records
from webcrawl.repository.catalogue import Row
from webcrawl.repository.warc import RecordMaker
from webcrawl.results.exports.cdxj import archived, index_line, write_sorted
from webcrawl.results.exports.selection import Selection

_WARC = "data.warc.gz"


class _Member:
    """A file in the package, which is measured as it is written."""

    def __init__(self, file: IO[bytes]) -> None:
        self.size, self.hash, self._file = 0, hashlib.sha256(), file

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)
        self.hash.update(data)

    def writelines(self, lines: Iterator[bytes]) -> None:
        for line in lines:
            self.write(line)


def write_wacz(selection: Selection, file: BinaryIO) -> int:
    resources: list[dict[str, Any]] = []
    with ZipFile(file, "w") as package, scratch_database() as db:

        @contextmanager
        def member(path: str, compression: int) -> Iterator[_Member]:
            info = ZipInfo(path, time.gmtime()[:6])
            info.compress_type = compression
            with package.open(info, "w", force_zip64=True) as inner:
                yield (measured := _Member(inner))
            facts = {"hash": f"sha256:{measured.hash.hexdigest()}", "bytes": measured.size}
            resources.append({"name": path.rpartition("/")[2], "path": path, **facts})

        with member(f"archive/{_WARC}", ZIP_STORED) as warc:  # which is read by ranges
            _copy_records(selection, warc, db)
        with member("indexes/index.cdxj", ZIP_DEFLATED) as index:
            lines = (line for (line,) in db.execute("SELECT line FROM copied"))
            count = write_sorted(lines, db, cast(BinaryIO, index))
        with member("pages/pages.jsonl", ZIP_DEFLATED) as pages:
            pages.writelines(json.dumps(page).encode() + b"\n" for page in _pages(selection))
        _describe(package, resources, selection)
    return count


def _copy_records(selection: Selection, warc: _Member, db: Database) -> None:
    """A revisit record brings along the one that holds its payload."""

    def copy(visit: Row, record_type: str) -> None:
        if not db.value("SELECT 1 FROM copied WHERE visit = ?", visit["id"]):
            line = index_line(visit | {"warc_file": _WARC, "warc_offset": warc.size}, record_type)
            db.insert("copied", [(visit["id"], line)])
            warc.write(packed_records(visit, selection.job))

    warc.write(RecordMaker().info(_WARC, time.time()))
    db.execute("CREATE TABLE copied (visit INTEGER PRIMARY KEY, line TEXT)")
    with db.transaction():
        for visit in archived(selection, to_replay=True):
            fields = fields_of(visit, selection.job)
            if original := original_of(fields, selection.catalogue):
                copy(original, "response")
            copy(visit, fields["WARC-Type"])


def _pages(selection: Selection) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
    for row in (row for row in selection.rows() if row.get("warc_file")):
        title = row["title"] or row["url"]
        yield {"id": str(row["visit"]), "url": row["url"], "ts": row["fetched_at"], "title": title}


def _describe(package: ZipFile, resources: list[dict[str, Any]], selection: Selection) -> None:
    facts = {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "title": selection.job.path.resolve().name,
        "created": iso_time(time.time()),
        "software": f"webcrawl {__version__}",
        "resources": resources,
    }
    package.writestr("datapackage.json", text := json.dumps(facts, indent=2))
    digest = {
        "path": "datapackage.json",
        "hash": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}",
    }
    package.writestr("datapackage-digest.json", json.dumps(digest))
