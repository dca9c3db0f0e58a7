"""Adding another job's records and visits to a merged job, which may have some of them already."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from webcrawl.core.database import Database
from webcrawl.core.files import copy_bytes
from webcrawl.repository.job import Job
from webcrawl.repository.links import unpack_links
from webcrawl.repository.rows import linked_hosts

REFUSAL_COLUMNS = "key, url, role, outcome, reason, detail, depth, parent, entry"

_IDENTITY = ("key", "fetched_at", "worker", "entry")
_IS_KNOWN = f"SELECT 1 FROM visits WHERE ({', '.join(_IDENTITY)}) = (?, ?, ?, ?)"


def add_records(job: Job, db: Database, name: str, source: IO[bytes], start: int, end: int) -> None:
    """Extend a WARC file by its bytes from `start` to `end`, which `source` is about to give.

    The bytes keep their offsets, so the visits that point to them need no change.
    """
    have = db.value("SELECT length FROM warc_files WHERE name = ?", name) or 0
    if have >= end:
        return
    source.seek(max(have - start, 0), os.SEEK_CUR)
    with (job.warc_dir / _plain(name)).open("ab") as file:
        file.truncate(max(have, start))
        copy_bytes(source, file, end - max(have, start))
        file.flush()
        os.fsync(file.fileno())
    note_length(db, name, end)


def note_length(db: Database, name: str, length: int) -> None:
    longer = "ON CONFLICT (name) DO UPDATE SET length = max(length, excluded.length)"
    db.execute(f"INSERT INTO warc_files VALUES (?, ?) {longer}", _plain(name), length)


def add_visits(db: Database, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> int:
    """Add the visits that are new, and return their number."""
    if not all(column.isidentifier() for column in columns):
        raise ValueError("a column has no proper name")
    visits = [dict(zip(columns, row, strict=True)) for row in rows]
    for visit in visits:
        _plain(visit["warc_file"] or "")
    new = [one for one in visits if not db.value(_IS_KNOWN, *map(one.get, _IDENTITY))]
    db.insert_named("visits", new)
    firsts = ((one["key"], one["links"]) for one in new if not one["revisit"])
    pages = ((key, {link.key for link in unpack_links(links, key)}) for key, links in firsts)
    db.insert("count_links", linked_hosts(pages))
    return len(new)


def _plain(name: str) -> str:
    if Path(name).name != name:
        raise ValueError(f"{name!r} is not the name of a WARC file")
    return name
