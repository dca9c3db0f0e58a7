"""Between Scrapy's responses and exceptions, and the fetch package's."""

import ipaddress
import time
from functools import lru_cache
from typing import Any

from scrapy import Request, exceptions
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import Exchange, Head, request_head
from webcrawl.urls.resolve import target_of
from webcrawl.urls.routes import without_route

_EXCEPTIONS: dict[str, type[Exception]] = {
    Reason.DNS_ERROR: exceptions.CannotResolveHostError,
    Reason.CONNECT_ERROR: exceptions.DownloadConnectionRefusedError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}
_address = lru_cache(maxsize=1024)(ipaddress.ip_address)


def response_for(exchange: Exchange) -> Response:
    head = exchange.head
    address = _address(exchange.address) if exchange.address else None
    details: dict[str, Any] = {"protocol": head.protocol, "certificate": exchange.certificate}
    response = Response(
        exchange.url, head.status, body=exchange.body, ip_address=address, **details
    )
    response.headers = headers_of(head)
    return response


def headers_of(head: Head) -> Headers:
    headers = Headers()  # It would check and convert each name and value several times over.
    fields = {
        name.title().encode(): [v.encode("latin-1") for v in values]
        for name, values in head.fields.items()
    }
    dict.update(headers, fields)
    return headers


def typed(response: Response, body: bytes) -> Response:
    """Return the response with this body, as the class that Scrapy would choose for it."""
    response.headers.pop(b"Content-Encoding", None)
    kind = responsetypes.from_args(response.headers, response.url, body=body)
    return recast(response, kind, body)


def recast(response: Response, kind: type[Response], body: bytes, **more: Any) -> Response:
    """Do what `Response.replace` does, but share the headers, which are slow to copy."""
    kept = {
        name: getattr(response, name)
        for name in ("flags", "ip_address", "protocol", "certificate", "request")
    }
    new = kind(response.url, response.status, body=body, **kept, **more)
    new.headers = response.headers
    return new


def exchange_for(request: Request, response: Response) -> Exchange:
    """Return the exchange for a response that a cache or another download handler has made."""
    raw = b"HTTP/1.1 %d \r\n%s\r\n\r\n" % (response.status, response.headers.to_string())
    sent = request_head(request.method, target_of(url := without_route(request.url)), ())
    head = Head.parse(raw.rstrip(b"\r\n") + b"\r\n\r\n")
    return Exchange(url, sent, head, response.body, None, None, time.time())


def exception_for(request: Request, reason: str, detail: str) -> Exception:
    """Return the exception that an errback expects, or one that Scrapy does not log."""
    if request.errback is None or reason in (Reason.BAD_REDIRECT, Reason.REDIRECT_LOOP):
        return exceptions.IgnoreRequest(detail)
    return _EXCEPTIONS.get(reason, exceptions.DownloadFailedError)(detail)
