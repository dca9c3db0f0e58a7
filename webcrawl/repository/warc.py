"""WARC 1.1 records, each a gzip member of its own.

They are written here rather than by warcio, which rewrites header bytes beyond ASCII.
"""

import base64
import hashlib
import io
import re
import uuid
from collections.abc import Callable, Mapping
from typing import NamedTuple

from isal import isal_zlib

from webcrawl import __version__
from webcrawl.core.outcomes import Reason
from webcrawl.core.times import iso_time
from webcrawl.fetch.messages import Exchange

SCREENSHOT = "urn:view:"

_IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_PIECE = 1024 * 1024
TRUNCATED = {
    Reason.BODY_TOO_LARGE: "length",
    Reason.BODY_TOO_SLOW: "time",
    Reason.TIMEOUT: "time",
    Reason.DISCONNECTED: "disconnect",
}
_FRAMING = re.compile(
    rb"^(?=(transfer-encoding|content-length)[ \t]*:)", re.IGNORECASE | re.MULTILINE
)


class Body(NamedTuple):
    """A payload in the archive, as a revisit record names it."""

    digest: str
    url: str
    date: str
    record_id: str


def digest(*parts: bytes) -> str:
    sha1 = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        sha1.update(part)
    return "sha1:" + base64.b32encode(sha1.digest()).decode()


class RecordMaker:
    def __init__(self, new_id: Callable[[], uuid.UUID] = uuid.uuid4) -> None:
        self._new_id = new_id

    def info(self, file_name: str, time: float) -> bytes:
        fields = f"software: webcrawl/{__version__}\r\nformat: WARC File Format 1.1\r\n"
        headers = {"WARC-Filename": file_name, "Content-Type": "application/warc-fields"}
        return _record("warcinfo", self._id(), iso_time(time), headers, fields.encode())

    def response(
        self, exchange: Exchange, payload_digest: str, same: Body | None
    ) -> tuple[bytes, Body]:
        """Return a response record, or a revisit record for a 304 or a payload that is the `same`.

        The second value describes the payload, for the records that will refer to it.
        """
        is_unmodified = exchange.head.status == 304
        if is_unmodified and not same:  # Another worker's directory holds the payload.
            payload_digest = ""
        own = Body(payload_digest, exchange.url, iso_time(exchange.started_at), self._id())
        headers = {
            "WARC-Target-URI": exchange.url,
            "WARC-IP-Address": exchange.address,
            "WARC-Payload-Digest": payload_digest,
            "Content-Type": "application/http; msgtype=response",
        }
        head = exchange.head.raw if is_unmodified else _head_for_stored_body(exchange)
        if same:
            headers |= {
                "WARC-Refers-To": same.record_id,
                "WARC-Refers-To-Target-URI": same.url,
                "WARC-Refers-To-Date": same.date,
            }
        if same or is_unmodified:
            headers["WARC-Profile"] = _NOT_MODIFIED if is_unmodified else _IDENTICAL
            return _record("revisit", own.record_id, own.date, headers, head), own
        if exchange.cut_by:
            headers["WARC-Truncated"] = TRUNCATED.get(exchange.cut_by, "unspecified")
        return _record("response", own.record_id, own.date, headers, head, exchange.body), own

    def request(self, exchange: Exchange, response: Body) -> bytes:
        headers = {
            "WARC-Target-URI": exchange.url,
            "WARC-Concurrent-To": response.record_id,
            "Content-Type": "application/http; msgtype=request",
        }
        return _record("request", self._id(), response.date, headers, exchange.request)

    def screenshot(self, url: str, png: bytes, response: Body) -> bytes:
        """Return a resource record under the name that Browsertrix gives a page's picture."""
        headers = {
            "WARC-Target-URI": SCREENSHOT + url,
            "WARC-Concurrent-To": response.record_id,
            "WARC-Payload-Digest": digest(png),
            "Content-Type": "image/png",
        }
        return _record("resource", self._id(), response.date, headers, png)

    def _id(self) -> str:
        return f"<urn:uuid:{self._new_id()}>"


def _head_for_stored_body(exchange: Exchange) -> bytes:
    """Return the head as it came, unless its framing no longer describes the stored body."""
    head = exchange.head
    if not head.all("transfer-encoding") and (
        not head.all("content-length") or head.content_length == len(exchange.body)
    ):
        return head.raw
    renamed = _FRAMING.sub(b"X-Crawler-", head.raw.rstrip(b"\r\n"))
    return b"%s\r\nContent-Length: %d\r\n\r\n" % (renamed, len(exchange.body))


def _record(
    kind: str, record_id: str, date: str, headers: Mapping[str, str | None], *block: bytes
) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        "WARC-Date": date,
        **headers,
        "WARC-Block-Digest": digest(*block),
        "Content-Length": str(sum(map(len, block))),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value)
    parts = [b"WARC/1.1\r\n", head.encode(), b"\r\n", *block, b"\r\n\r\n"]
    if sum(map(len, block)) < _PIECE:
        return isal_zlib.compress(b"".join(parts), 1, wbits=31)
    packed, stream = io.BytesIO(), isal_zlib.compressobj(1, wbits=31)
    for part in parts:  # A large body is not copied whole on its way.
        for start in range(0, len(part), _PIECE):
            packed.write(stream.compress(part[start : start + _PIECE]))
    packed.write(stream.flush())
    return packed.getvalue()
