"""The CDXJ format, which is the sorted index by which replay tools find records."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from webcrawl.core.database import Database, scratch_database
from webcrawl.core.outcomes import Role
from webcrawl.repository.bodies import fields_of
from webcrawl.repository.catalogue import Row
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.output import opened
from webcrawl.urls.resolve import host_of, port_of, target_of

_ARCHIVED = """
    SELECT id, url, role, fetched_at, status, content_type, payload_digest, warc_file, warc_offset,
        warc_length, {} FROM visits WHERE warc_file NOT NULL AND status != 304 AND fetched_at <= ?
"""
_UNESCAPED = "!\"$&'()*+,-./:;<=>?@[\\]^_`{|}~"


def write_cdxj(selection: Selection, path: Path | None) -> int:
    lines = (index_line(v, fields_of(v, selection.job)["WARC-Type"]) for v in archived(selection))
    with opened(path) as file, scratch_database() as db, db.transaction():
        db.execute("CREATE TABLE lines (line TEXT)")
        for line in lines:
            db.execute("INSERT INTO lines VALUES (?)", line)
        file.writelines(sorted_lines(db))
        return int(db.value("SELECT count(*) FROM lines"))


def archived(selection: Selection, *, to_replay: bool = False) -> Iterator[Row]:
    """Yield every archived visit that passes the filters. `to_replay` adds assets and redirects.

    A 304 is left out, because a replay tool would serve it in the place of the content.
    """
    filters = selection.filters
    columns = "NULL" if filters == Filters() else "language, relevance, text"
    for visit in selection.catalogue.select(_ARCHIVED.format(columns), selection.at or "~"):
        is_needed = visit["role"] == Role.ASSET or 300 <= visit["status"] < 400
        if filters.admit(visit) or (to_replay and is_needed):
            yield visit


def index_line(visit: Row, record_type: str) -> str:
    fields = {
        "url": visit["url"],
        "mime": "warc/revisit" if record_type == "revisit" else visit["content_type"] or "unk",
        "status": str(visit["status"]),
        "digest": visit["payload_digest"].removeprefix("sha1:"),
        "length": str(visit["warc_length"]),
        "offset": str(visit["warc_offset"]),
        "filename": visit["warc_file"],
    }
    timestamp = re.sub(r"\D", "", visit["fetched_at"])[:14]
    return f"{surt(visit['url'])} {timestamp} {json.dumps(fields)}\n"


def sorted_lines(db: Database) -> Iterator[bytes]:
    """Return the index from the scratch table `lines`, which may be too large to sort in memory."""
    return (line.encode() for (line,) in db.execute("SELECT line FROM lines ORDER BY 1"))


def surt(url: str) -> str:
    """Return the Wayback Machine's key for a URL, such as `org,example)/path?sorted=query`."""
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", host_of(url).strip("[]").lower()).split(".")))
    path, _, query = map(_plainly_escaped, target_of(url).partition("?"))
    path = posixpath.normpath("/" + path.lstrip("/"))
    query = "&".join(sorted(query.split("&"), key=lambda argument: argument.split("=", 1)))
    return f"{host}{f':{port}' if (port := port_of(url)) else ''}){path}{query and f'?{query}'}"


def _plainly_escaped(text: str) -> str:
    data = text.encode()
    while data != (data := unquote_to_bytes(data)):
        pass
    return quote(data, _UNESCAPED).lower()
