"""Reading responses back from a job's WARC files."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from webcrawl.core.errors import UserError
from webcrawl.documents.read import AS_RENDERED, MAX_TEXT_SIZE
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import FetchError, Head
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job

LARGEST_BODY = 2**30  # This limit applies after unpacking.
# A record has no route in its URL, though the key of its visit may have one.
VISIT_OF_RECORD = """
    SELECT * FROM visits WHERE key = ?1 AND fetched_at = ?2 UNION ALL
    SELECT * FROM visits WHERE key > ?1 || '#' AND key < ?1 || '$' AND fetched_at = ?2
"""

_PIECE = 16 * 1024
_LONGEST_HEAD = 64 * 1024
_RESOURCE = b"WARC/1.1\r\nWARC-Type: resource\r\n"
_END_OF_HEAD = re.compile(rb"\n\r?\n")


def read_member(file: BinaryIO) -> bytes:
    """Unpack the gzip member at the file's position, and leave the file at its end."""
    stream, pieces = zlib.decompressobj(31), []
    while not stream.eof:
        if not (packed := file.read(_PIECE)):
            raise ValueError("the file is cut short")
        pieces.append(stream.decompress(packed))
    file.seek(-len(stream.unused_data), os.SEEK_CUR)
    return b"".join(pieces)


def split_record(record: bytes) -> tuple[dict[str, str], bytes]:
    """Return the fields and the block of an unpacked WARC record, or raise ValueError."""
    head, _, rest = record.partition(b"\r\n\r\n")
    return dict(line.split(": ", 1) for line in head.decode().split("\r\n")[1:]), rest[:-4]


def split_response(block: bytes) -> tuple[bytes, bytes]:
    end = found.end() if (found := _END_OF_HEAD.search(block)) else len(block)
    return block[:end], block[end:]


def response_of(
    visit: Row, job: Job, catalogue: Catalogue, limit: int = MAX_TEXT_SIZE
) -> tuple[Head, bytes]:
    """Return the head and the unpacked body of a visit that has a record."""
    fields, head, body = _read(visit, job)
    if original := original_of(fields, catalogue):
        body = _read(original, job)[2]
    return head, unpack(body, head.tokens("content-encoding"), limit)[0]


def as_read(visit: Row, job: Job, catalogue: Catalogue) -> tuple[Head, bytes]:
    """Return the source of a visit's text: converted or rendered HTML, or else the response."""
    if visit["markup"]:
        return AS_RENDERED, zlib.decompress(visit["markup"])
    return response_of(visit, job, catalogue)


def original_of(fields: dict[str, str], catalogue: Catalogue) -> Row | None:
    """Return the visit that has the payload of a revisit record with these fields."""
    if url := fields.get("WARC-Refers-To-Target-URI"):
        when = fields["WARC-Refers-To-Date"]
        return next(catalogue.select(VISIT_OF_RECORD, catalogue.key_of(url), when), None)
    return None


def fields_of(visit: Row, job: Job) -> dict[str, str]:
    """Return the fields of a visit's record, without unpacking its block."""
    with _record_of(visit, job) as file:
        start = file.read(min(visit["warc_length"], _LONGEST_HEAD))
        return split_record(zlib.decompressobj(31).decompress(start, _LONGEST_HEAD))[0]


def records_of(visit: Row, job: Job) -> list[bytes]:
    """Return a visit's record, its request record and any screenshot, each still packed."""
    with _record_of(visit, job) as file:
        start, ends = file.tell(), [file.seek(visit["warc_length"], os.SEEK_CUR)]
        read_member(file)
        ends.append(file.tell())
        ends += [file.tell()] if skip_screenshot(file) else []
        file.seek(start)
        return [file.read(end - file.tell()) for end in ends]


def screenshot_of(visit: Row, job: Job) -> bytes | None:
    records = records_of(visit, job) if visit["warc_file"] else []
    return unpacked(records[2])[1] if len(records) > 2 else None


def unpacked(record: bytes) -> tuple[dict[str, str], bytes]:
    return split_record(zlib.decompress(record, 31))


def skip_screenshot(file: BinaryIO) -> bool:
    """Move past the record at the file's position if that is a whole screenshot."""
    start = file.tell()
    with suppress(zlib.error, ValueError):
        if zlib.decompressobj(31).decompress(file.read(_PIECE), 64).startswith(_RESOURCE):
            file.seek(start)
            return bool(read_member(file))
    file.seek(start)
    return False


def _read(visit: Row, job: Job) -> tuple[dict[str, str], Head, bytes]:
    with _record_of(visit, job) as file:
        fields, block = unpacked(file.read(visit["warc_length"]))
        head, body = split_response(block)
        return fields, Head.parse(head), body


@contextmanager
def _record_of(visit: Row, job: Job) -> Iterator[BinaryIO]:
    path = job.warc_dir / visit["warc_file"]
    try:
        with path.open("rb") as file:
            file.seek(visit["warc_offset"])
            yield file
    except (OSError, zlib.error, ValueError, FetchError) as error:
        raise UserError(
            f"The record of {visit['url']} in {path} cannot be read: {error}. "
            "`webcrawl verify` shows what else is damaged."
        ) from None
