"""HTTP messages, and the ways in which fetching one can fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from webcrawl.core.outcomes import Reason

_STATUS_LINE = re.compile(rb"(HTTP/\d(?:\.\d)?)[ \t]+(\d{3})(?!\d)", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"^([!#-'*+.0-9A-Z^-z|~-]+)[ \t]*:(.*)", re.MULTILINE)
_SET_COOKIE = re.compile(rb"^set-cookie2?[ \t]*:.*\n([ \t].*\n)*", re.IGNORECASE | re.MULTILINE)
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)", re.ASCII)

Fields = Sequence[tuple[bytes, bytes]]


class FetchError(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail or reason.meaning
        super().__init__(self.detail)


class NotNowError(Exception):
    """The request failed through no fault of the URL or its server, and should simply go again."""

    def __init__(self, why: str, wait: float = 0.0) -> None:
        super().__init__(why)
        self.wait = wait


class InterruptedFetchError(NotNowError):
    """The crawl has stopped while the request was under way."""


@dataclass(frozen=True, slots=True)
class Head:
    """A response's status line and headers. Names are in lower case, and values in Latin-1."""

    raw: bytes
    protocol: str
    status: int
    fields: dict[str, list[str]]

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        """Parse a response head, skipping the lines that are not headers, as browsers do."""
        if not (line := _STATUS_LINE.match(raw)):
            raise FetchError(Reason.BAD_RESPONSE, f"the answer began with {raw[:40]!r}")
        fields: dict[str, list[str]] = {}
        for name, value in _FIELD.findall(_FOLD.sub(b" ", raw)):
            fields.setdefault(name.decode().lower(), []).append(value.strip().decode("latin-1"))
        return cls(raw, line[1].decode().upper(), int(line[2]), fields)

    def without_cookies(self) -> Self:
        """Return the same head, with no cookie in the bytes that are archived."""
        return replace(self, raw=_SET_COOKIE.sub(b"", self.raw))

    def all(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    def get(self, name: str) -> str | None:
        return self.fields[name][-1] if name in self.fields else None

    def tokens(self, name: str) -> list[str]:
        """Return the members, in lower case, of a header that is a comma-separated list."""
        members = ",".join(self.all(name)).lower().split(",")
        return [member.strip() for member in members if member.strip()]

    @property
    def media_type(self) -> str | None:
        found = _MEDIA_TYPE.match(self.get("content-type") or "")
        return found[1].lower() if found else None

    @property
    def transfer_codings(self) -> list[str]:
        has_any = "transfer-encoding" in self.fields
        return [c for c in self.tokens("transfer-encoding") if c != "identity"] if has_any else []

    @property
    def content_length(self) -> int | None:
        """Return the declared length, or None if it is missing, invalid or contradictory.

        Repeats of one length count as one (RFC 9110, 8.6).
        """
        lengths = set(self.tokens("content-length"))
        if len(lengths) == 1 and re.fullmatch(r"\+?0*[0-9]{1,18}", length := lengths.pop()):
            return int(length[-18:])
        return None

    @property
    def location(self) -> str | None:
        """Return where a redirect points, with each byte beyond ASCII percent-encoded."""
        if self.status not in (301, 302, 303, 307, 308) or "location" not in self.fields:
            return None
        return re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):X}", self.all("location")[0])


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request and its response."""

    url: str
    request: bytes
    head: Head
    body: bytes  # It is no longer chunked, but still has its Content-Encoding.
    cut_by: Reason | None  # why the body is not whole
    address: str | None
    started_at: float
    seconds: float = 0.0
    certificate: bytes | None = None

    @property
    def ended_early(self) -> bool:
        """Return whether the server, rather than a limit of ours, cut the body short."""
        return self.cut_by in (
            Reason.DISCONNECTED,
            Reason.TIMEOUT,
            Reason.BAD_RESPONSE,
            Reason.PARTIAL,
        )


def request_head(method: str, target: str, fields: Fields) -> bytes:
    lines = [f"{method} {target} HTTP/1.1".encode(), *(b"%s: %s" % field for field in fields)]
    if any(b"\r" in line or b"\n" in line for line in lines):
        raise ValueError("a request header holds a line break")
    return b"\r\n".join([*lines, b"", b""])
