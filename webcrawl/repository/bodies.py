"""Reading responses back from a job's WARC files."""

import re
import zlib

from webcrawl.documents.coding import unpack
from webcrawl.documents.read import MAX_TEXT_SIZE
from webcrawl.errors import UserError
from webcrawl.network.messages import FetchError, Head
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.urls.canonical import canonical_key

_END_OF_HEAD = re.compile(rb"\n\r?\n")


def split_record(record: bytes) -> tuple[dict[str, str], bytes]:
    """An unpacked WARC record's fields and its block. Raises ValueError."""
    head, _, rest = record.partition(b"\r\n\r\n")
    return dict(line.split(": ", 1) for line in head.decode().split("\r\n")[1:]), rest[:-4]


def split_response(block: bytes) -> tuple[bytes, bytes]:
    end = found.end() if (found := _END_OF_HEAD.search(block)) else len(block)
    return block[:end], block[end:]


def response_of(visit: Row, job: Job, catalogue: Catalogue) -> tuple[Head, bytes]:
    """The head and the unpacked content of a visit that has a record."""
    fields, head, body = _read(visit, job)
    if url := fields.get("WARC-Refers-To-Target-URI"):
        sql = "SELECT * FROM visits WHERE key = ? AND fetched_at = ?"
        for original in catalogue.select(sql, canonical_key(url), fields["WARC-Refers-To-Date"]):
            body = _read(original, job)[2]
    return head, unpack(body, head.tokens("content-encoding"), MAX_TEXT_SIZE)[0]


def _read(visit: Row, job: Job) -> tuple[dict[str, str], Head, bytes]:
    path = job.warc_dir / visit["warc_file"]
    try:
        with path.open("rb") as file:
            file.seek(visit["warc_offset"])
            fields, block = split_record(zlib.decompress(file.read(visit["warc_length"]), 31))
        head, body = split_response(block)
        return fields, Head.parse(head), body
    except (OSError, zlib.error, ValueError, FetchError) as error:
        raise UserError(
            f"The record of {visit['url']} in {path} cannot be read: {error}. "
            "`webcrawl verify` shows what else is damaged."
        ) from None
