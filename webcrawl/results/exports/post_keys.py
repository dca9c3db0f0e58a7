"""The query by which replay tools tell the requests with a body to one URL apart.

It follows the IIPC's guideline on encoding non-GET requests in CDX files, as pywb does.
"""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_plus, urlencode

_LONGEST = 4096
_MEDIA_TYPE = re.compile(rb"^content-type: *([\w/.+-]+)", re.IGNORECASE | re.MULTILINE)
_FORM_PART = re.compile(r'; name="([^"]*)"\r\n\r\n(.*?)\r\n--', re.DOTALL)


def request_as_query(request: bytes) -> str:
    """Return the arguments that stand for a request's method and body. A GET has none."""
    head, _, body = request.partition(b"\r\n\r\n")
    method, found = head.partition(b" ")[0].decode(), _MEDIA_TYPE.search(head)
    if method == "GET":
        return ""
    arguments = _arguments(found[1].decode() if found else "", body)[:_LONGEST] if body else ""
    return f"__wb_method={method}" + (f"&{arguments}" if arguments else "")


def _arguments(media_type: str, body: bytes) -> str:
    with suppress(ValueError, RecursionError):
        if media_type == "application/x-www-form-urlencoded":
            return unquote_plus(body.decode())
        if media_type == "multipart/form-data":
            return urlencode(_FORM_PART.findall(body.decode()))
        if media_type in ("application/json", "text/plain"):
            return urlencode(list(_numbered(_values(json.loads(body), ""))))
    return "" if media_type == "application/json" else f"__wb_post_data={_base64(body)}"


def _values(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Yield each plain value in a JSON document, with the name of the member that it is in."""
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else ((name, one) for one in value)
        for own_name, member in members:
            yield from _values(member, own_name)
    elif name:
        plain = int(value) if isinstance(value, float) and value.is_integer() else value
        yield name, plain if isinstance(plain, str) else json.dumps(plain)


def _numbered(pairs: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    counts: Counter[str] = Counter()
    for name, value in pairs:
        counts[name] += 1
        yield name if counts[name] == 1 else f"{name}.{counts[name]}_", value


def _base64(body: bytes) -> str:
    return base64.b64encode(body).decode()
