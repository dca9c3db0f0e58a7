"""The WACZ 1.1.1 format, which is a ZIP file with a WARC file, its index and a list of pages."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from webcrawl import __version__
from webcrawl.core.database import Database, scratch_database
from webcrawl.core.times import iso_time
from webcrawl.repository.bodies import fields_of, original_of, records_of
from webcrawl.repository.catalogue import Row
from webcrawl.repository.warc import RecordMaker
from webcrawl.results.exports.cdxj import archived, index_lines, sorted_lines
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import opened

_WARC = "data.warc.gz"


def write_wacz(selection: Selection, path: Path) -> int:
    with opened(path) as file, ZipFile(file, "w") as package, scratch_database() as db:
        db.execute("CREATE TABLE lines (visit INTEGER, line TEXT, PRIMARY KEY (visit, line))")
        pages = (json.dumps(page).encode() + b"\n" for page in _pages(selection))
        with db.transaction():  # The WARC file is not compressed again, since it is read by ranges.
            warc = _add(package, f"archive/{_WARC}", _records(selection, db), ZIP_STORED)
        index = _add(package, "indexes/index.cdxj", sorted_lines(db))
        _describe(package, [warc, index, _add(package, "pages/pages.jsonl", pages)], selection)
        return int(db.value("SELECT count(*) FROM lines"))


def _add(package: ZipFile, path: str, pieces: Iterable[bytes], method: int = ZIP_DEFLATED) -> Row:
    """Write a file into the package, and return its entry in the list of resources."""
    info, digest = ZipInfo(path, time.gmtime()[:6]), hashlib.sha256()
    info.compress_type = method
    with package.open(info, "w", force_zip64=True) as member:
        for piece in pieces:
            member.write(piece)
            digest.update(piece)
    measures = {"hash": f"sha256:{digest.hexdigest()}", "bytes": info.file_size}
    return {"name": path.rpartition("/")[2], "path": path, **measures}


def _records(selection: Selection, db: Database) -> Iterator[bytes]:
    """Yield the WARC file in pieces, and put each record's line of the index into `db`.

    A revisit record brings along the record that holds its payload.
    """
    yield (record := RecordMaker().info(_WARC, time.time()))
    offset = len(record)
    for visit in archived(selection, to_replay=True):
        original = original_of(fields_of(visit, selection.job), selection.catalogue)
        for one in filter(None, (original, visit)):
            if not db.value("SELECT 1 FROM lines WHERE visit = ?", one["id"]):
                lines = index_lines(one, selection.job, (_WARC, offset))
                db.insert("lines", [(one["id"], line) for line in lines])
                yield (record := b"".join(records_of(one, selection.job)))
                offset += len(record)


def _pages(selection: Selection) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
    for row in (row for row in selection.rows() if row.get("warc_file")):
        title = row["title"] or row["url"]
        yield {"id": str(row["visit"]), "url": row["url"], "ts": row["fetched_at"], "title": title}


def _describe(package: ZipFile, resources: list[dict[str, Any]], selection: Selection) -> None:
    description = {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "title": selection.job.path.resolve().name,
        "created": iso_time(time.time()),
        "software": f"webcrawl {__version__}",
        "resources": resources,
    }
    package.writestr("datapackage.json", text := json.dumps(description, indent=2))
    checksum = hashlib.sha256(text.encode()).hexdigest()
    digest = {"path": "datapackage.json", "hash": f"sha256:{checksum}"}
    package.writestr("datapackage-digest.json", json.dumps(digest))
