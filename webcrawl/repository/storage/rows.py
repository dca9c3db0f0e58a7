"""The catalogue's part of a piece: gzipped JSON Lines, with a header and then one line a row."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedRandom
from itertools import groupby
from operator import itemgetter
from typing import IO, Any, NamedTuple, cast

import xxhash
from isal import igzip

Table = tuple[str, Iterable[Sequence[Any]]]  # This is a kind of row, and the rows.


class Header(NamedTuple):
    published_at: float
    seconds: float  # The job had crawled for this long.
    ending: str | None  # This is how the job's latest start had ended.
    # The piece's archive is these parts of the job's WARC files: a name, a start and an end each.
    ranges: list[tuple[str, int, int]]
    digest: str  # This is of the piece's archive. Gzip checks the rows itself.
    lengths: dict[str, int]  # The job's catalogue now has these WARC files at these lengths.
    files: dict[str, str]  # These small files of the job have changed, such as job.json.
    visit_columns: list[str]


def digest_of(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedRandom, file), xxhash.xxh3_64).hexdigest()


def write_rows(file: IO[bytes], header: Header, tables: Iterable[Table]) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), default=_from_blob).encode
    with igzip.open(file, "wt", compresslevel=1) as lines:
        lines.write(encode(header._asdict()) + "\n")
        for kind, rows in tables:
            lines.writelines(encode([kind, *row]) + "\n" for row in rows)


def read_rows(file: IO[bytes]) -> tuple[Header, Iterator[Table]]:
    lines = igzip.open(file, "rt")
    header = Header(**json.loads(next(lines, "")))
    rows = map(json.JSONDecoder(object_hook=_to_blob).decode, lines)
    groups = groupby(rows, key=itemgetter(0))
    return header, ((kind, (row[1:] for row in group)) for kind, group in groups)


def _from_blob(blob: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(blob).decode()}


def _to_blob(value: dict[str, str]) -> bytes:
    return base64.b64decode(value["base64"])
