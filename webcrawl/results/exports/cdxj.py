"""The CDXJ format, which is the sorted index by which replay tools find records."""

import json
import posixpath
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from webcrawl.core.database import Database, scratch_database
from webcrawl.core.outcomes import Role
from webcrawl.repository.bodies import fields_of, records_of, unpacked
from webcrawl.repository.catalogue import Row
from webcrawl.repository.job import Job
from webcrawl.repository.warc import SCREENSHOT
from webcrawl.results.exports.post_keys import request_as_query
from webcrawl.results.exports.selection import Filters, Selection
from webcrawl.results.output import opened
from webcrawl.urls.resolve import host_of, origin_of, port_of, target_of
from webcrawl.urls.routes import without_route

_ARCHIVED = """
    SELECT id, key, url, role, fetched_at, status, content_type, payload_digest, warc_file,
        warc_offset, warc_length, {}
    FROM visits WHERE warc_file NOT NULL AND status != 304 AND fetched_at <= ?
"""
# The Wayback Machine's keys leave out these ids of sessions.
_SESSION_IN_PATH = re.compile(r"/\((([a-z]\(\w{24}\))+|\w{24})\)/(?=.+\.aspx)")
_SESSIONS_IN_QUERY = [
    re.compile(rf"^(.*){session}(?:&|$)")
    for session in (
        *(f"{name}=[0-9a-z]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        *("aspsessionid[a-z]{8}=[a-z]{24}", "cfid=[^&]+&cftoken=[^&]+"),
    )
]
_UNESCAPED = "!\"$&'()*+,-./:;<=>?@[\\]^_`{|}~"


def write_cdxj(selection: Selection, path: Path | None) -> int:
    lines = (line for visit in archived(selection) for line in index_lines(visit, selection.job))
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


def index_lines(visit: Row, job: Job, moved_to: tuple[str, int] | None = None) -> Iterator[str]:
    """Yield the lines for a visit's records, which may have been copied to a file and an offset."""
    name, offset = moved_to or (visit["warc_file"], visit["warc_offset"])
    response, request, *pictures = records_of(visit, job)
    url, is_revisit = without_route(visit["url"]), fields_of(visit, job)["WARC-Type"] == "revisit"
    timestamp = re.sub(r"\D", "", visit["fetched_at"])[:14]

    def line(key: str, fields: dict[str, str], digest: str, start: int, record: bytes) -> str:
        place = {"length": str(len(record)), "offset": str(start), "filename": name}
        fields = fields | {"digest": digest.removeprefix("sha1:")} | place
        return f"{key} {timestamp} {json.dumps(fields)}\n"

    media_type = "warc/revisit" if is_revisit else visit["content_type"] or "unk"
    fields = {"url": url, "mime": media_type, "status": str(visit["status"])}
    if query := request_as_query(unpacked(request)[1]):
        fields["method"] = query.partition("&")[0].partition("=")[2]
        url += f"{'&' if '?' in url else '?'}{query}"
    yield line(surt(url), fields, visit["payload_digest"], offset, response)
    for picture in pictures:
        urn, digest = itemgetter("WARC-Target-URI", "WARC-Payload-Digest")(unpacked(picture)[0])
        start = offset + len(response) + len(request)
        key = SCREENSHOT + origin_of(url) + surt(url).partition(")")[2].removesuffix("/")
        yield line(key, {"url": urn, "mime": "image/png", "status": "200"}, digest, start, picture)


def sorted_lines(db: Database) -> Iterator[bytes]:
    """Return the index from the scratch table `lines`, which may be too large to sort in memory."""
    return (line.encode() for (line,) in db.execute("SELECT line FROM lines ORDER BY 1"))


def surt(url: str) -> str:
    """Return the Wayback Machine's key for a URL, such as `org,example)/path?sorted=query`."""
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", host_of(url).strip("[]").lower()).split(".")))
    path, _, query = map(_plainly_escaped, target_of(url).partition("?"))
    path = _SESSION_IN_PATH.sub("/", posixpath.normpath("/" + path.lstrip("/")), count=1)
    for session in _SESSIONS_IN_QUERY:
        query = session.sub(r"\1", query, count=1)
    query = "&".join(sorted(query.split("&"), key=lambda argument: argument.split("=", 1)))
    return f"{host}{f':{port}' if (port := port_of(url)) else ''}){path}{query and f'?{query}'}"


def _plainly_escaped(text: str) -> str:
    data = text.encode()
    while data != (data := unquote_to_bytes(data)):
        pass
    return quote(data, _UNESCAPED).lower()
