"""Checking a job's WARC files against their own digests, and against the catalogue."""

import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from webcrawl.repository.bodies import split_record, split_response
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.warc import digest

_PIECE = 16 * 1024


class Record(NamedTuple):
    offset: int
    length: int
    fields: dict[str, str]
    block: bytes


def archive_problems(job: Job, catalogue: Catalogue) -> Iterator[str]:
    """Bytes beyond a file's committed length are no damage: the next start cuts them off."""
    for row in list(catalogue.select("SELECT * FROM warc_files WHERE length")):
        path = job.warc_dir / row["name"]
        if not path.is_file():
            yield f"{path} is missing."
            continue
        with path.open("rb") as file:
            for problem in _file_problems(file, row["name"], row["length"], catalogue):
                yield f"{path}: {problem}."
    sql = "SELECT warc_file FROM visits WHERE warc_file NOT NULL EXCEPT SELECT name FROM warc_files"
    for row in catalogue.select(sql):
        yield f"{job.path}: visits point to {row['warc_file']}, which the catalogue does not list."


def _file_problems(file: BinaryIO, name: str, length: int, catalogue: Catalogue) -> Iterator[str]:
    columns = "url, payload_digest, warc_offset, warc_length"
    sql = f"SELECT {columns} FROM visits WHERE warc_file = ? AND warc_offset < ?"
    expected = {row["warc_offset"]: row for row in catalogue.select(sql, name, length)}
    while (offset := file.tell()) < length:
        try:
            record = _next_record(file)
        except (zlib.error, EOFError, ValueError):
            yield f"it is damaged or cut short at offset {offset}"
            return
        fields, row = record.fields, expected.pop(offset, None)
        url, payload = fields.get("WARC-Target-URI"), fields.get("WARC-Payload-Digest")
        if not _matches_its_digests(record):
            yield f"the record at offset {offset} does not match its digest"
        if fields.get("WARC-Type") in ("response", "revisit") and (
            row is None
            or (row["url"], row["payload_digest"], row["warc_length"])
            != (url, payload, record.length)
        ):
            yield f"the catalogue does not agree with the record of {url} at offset {offset}"
    for offset, row in expected.items():
        yield f"there is no record of {row['url']} at offset {offset}"


def _next_record(file: BinaryIO) -> Record:
    offset, stream, pieces = file.tell(), zlib.decompressobj(zlib.MAX_WBITS + 16), []
    while not stream.eof:
        if not (packed := file.read(_PIECE)):
            raise EOFError
        pieces.append(stream.decompress(packed))
    end = file.seek(-len(stream.unused_data), 1)
    return Record(offset, end - offset, *split_record(b"".join(pieces)))


def _matches_its_digests(record: Record) -> bool:
    if digest(record.block) != record.fields.get("WARC-Block-Digest"):
        return False
    if record.fields.get("WARC-Type") != "response":
        return True
    return digest(split_response(record.block)[1]) == record.fields.get("WARC-Payload-Digest")
