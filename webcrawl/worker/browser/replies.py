"""The replies that the browser is handed for its requests."""

import base64
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.messages import Head

# These describe the bytes on the wire, or would have the browser do something by itself.
_LEFT_OUT = (
    *("content-encoding", "content-length", "transfer-encoding", "content-disposition", "refresh"),
    *("cache-control", "expires", "pragma", "date", "age", "vary", "etag", "last-modified", "link"),
    *("strict-transport-security", "cross-origin-opener-policy", "origin-agent-cluster"),
)


class Reply(NamedTuple):
    status: int
    fields: list[tuple[str, str]]
    body: bytes = b""

    def with_cookies(self, cookies: Iterable[Cookie]) -> "Reply":
        """Return the reply so that it first sets the cookies that scripts may read."""
        readable = (cookie for cookie in cookies if not cookie.http_only)
        fields = [("set-cookie", f"{c.name}={c.value or ''}; Path={c.path}") for c in readable]
        return self._replace(fields=[*fields, *self.fields])

    def encode(self) -> dict[str, Any]:
        """Return the parameters of Fetch.fulfillRequest."""
        return {
            "responseCode": self.status,
            "responsePhrase": "-",  # Chromium has none for a status that it does not know.
            "responseHeaders": [{"name": name, "value": value} for name, value in self.fields],
            "body": base64.b64encode(self.body).decode(),
        }


NOTHING = Reply(204, [])  # This leaves a page where it is.
BLANK = Reply(200, [("content-type", "text/html")], b"<script>sessionStorage.clear()</script>")


def with_exchange(head: Head, body: bytes, lasts: float) -> Reply:
    """Return a response, which the browser may use again for `lasts` seconds."""
    fields = [(n, v) for n, values in head.fields.items() if n not in _LEFT_OUT for v in values]
    fields = [(name, value) for name, value in fields if value.isprintable()]
    keeping = f"max-age={lasts:.0f}" if lasts and head.status == 200 else "no-store"
    return Reply(head.status, [*fields, ("cache-control", keeping)], body)


def for_preflight(fields: Mapping[str, str]) -> Reply:
    """Allow a request to another origin. Its answer must still allow the page to read it."""
    asked = {name.lower(): value for name, value in fields.items()}
    allowed = {
        "origin": asked.get("origin", "*"),
        "methods": asked.get("access-control-request-method", "GET"),
        "headers": asked.get("access-control-request-headers", ""),
        "credentials": "true",
    }
    return Reply(204, [(f"access-control-allow-{name}", value) for name, value in allowed.items()])
