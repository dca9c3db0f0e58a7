"""Checking a job's WARC files against their own digests, and against the catalogue."""

import zlib
from collections.abc import Container, Iterator
from typing import BinaryIO

from webcrawl.repository.bodies import read_member, split_record, split_response
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.mismatches import shortfall
from webcrawl.repository.warc import digest
from webcrawl.urls.routes import without_route


def archive_problems(job: Job, catalogue: Catalogue, passed_over: Container[str]) -> Iterator[str]:
    """Yield each problem in a job's WARC files.

    Bytes beyond a file's committed length are no damage, because the next start sets them aside.
    """
    short = shortfall(job, catalogue)
    for name, length in catalogue.warc_lengths().items():
        path = job.warc_dir / name
        if name in passed_over or not length:
            continue
        cure = " Restore it, or store its pages again with refresh=all." if name in short else ""
        if not path.is_file():
            yield f"{path} is missing.{cure}"
            continue
        with path.open("rb") as file:
            for problem in _file_problems(file, name, length, catalogue):
                yield f"{path}: {problem}.{cure}"
    sql = "SELECT warc_file FROM visits WHERE warc_file NOT NULL EXCEPT SELECT name FROM warc_files"
    for row in catalogue.select(sql):
        yield f"{job.path}: visits point to {row['warc_file']}, which the catalogue does not list."


def _file_problems(file: BinaryIO, name: str, length: int, catalogue: Catalogue) -> Iterator[str]:
    columns = "warc_offset, url, payload_digest, warc_length"
    sql = f"SELECT {columns} FROM visits WHERE warc_file = ? AND warc_offset < ?"
    rows = catalogue.tuples(sql, name, length)
    expected = {at: (without_route(url), *rest) for at, url, *rest in rows}
    while (offset := file.tell()) < length:
        try:
            fields, block = split_record(read_member(file))
        except (zlib.error, ValueError):
            yield f"it is damaged or cut short at offset {offset}"
            return
        url, row = fields.get("WARC-Target-URI"), expected.pop(offset, None)
        if not _matches_its_digests(fields, block):
            yield f"the record at offset {offset} does not match its digest"
        found = url, fields.get("WARC-Payload-Digest"), file.tell() - offset
        if fields.get("WARC-Type") in ("response", "revisit") and row != found:
            yield f"the catalogue does not agree with the record of {url} at offset {offset}"
    for offset, (url, *_) in expected.items():
        yield f"there is no record of {url} at offset {offset}"


def _matches_its_digests(fields: dict[str, str], block: bytes) -> bool:
    if digest(block) != fields.get("WARC-Block-Digest"):
        return False
    if fields.get("WARC-Type") != "response":
        return True
    return digest(split_response(block)[1]) == fields.get("WARC-Payload-Digest")
