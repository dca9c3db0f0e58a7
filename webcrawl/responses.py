"""Between Scrapy's responses and exceptions, and the network package's."""

import ipaddress
import time

from scrapy import Request, exceptions
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from webcrawl.network.messages import Exchange, Head, request_head
from webcrawl.outcomes import Reason
from webcrawl.urls.resolve import target_of

_EXCEPTIONS: dict[str, type[Exception]] = {
    Reason.DNS_ERROR: exceptions.CannotResolveHostError,
    Reason.CONNECT_ERROR: exceptions.DownloadConnectionRefusedError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}


def response_for(exchange: Exchange) -> Response:
    head = exchange.head
    headers = Headers(head.fields, encoding="latin-1")
    address = ipaddress.ip_address(exchange.address) if exchange.address else None
    return Response(
        exchange.url,
        head.status,
        headers,
        exchange.body,
        ip_address=address,
        protocol=head.protocol,
    )


def typed(response: Response, body: bytes) -> Response:
    """With this body, and of the class that Scrapy would choose for it."""
    response.headers.pop(b"Content-Encoding", None)
    kind = responsetypes.from_args(response.headers, response.url, body=body)
    return response.replace(cls=kind, body=body)


def exchange_for(request: Request, response: Response) -> Exchange:
    """For a response that a cache, or another download handler, has made."""
    raw = b"HTTP/1.1 %d \r\n%s\r\n\r\n" % (response.status, response.headers.to_string())
    sent = request_head(request.method, target_of(request.url), ())
    head = Head.parse(raw.rstrip(b"\r\n") + b"\r\n\r\n")
    return Exchange(request.url, sent, head, response.body, None, None, time.time())


def exception_for(request: Request, reason: str, detail: str) -> Exception:
    """What an errback expects. Without one, the catalogue has the failure, and the log need not."""
    if request.errback is None:
        return exceptions.IgnoreRequest(detail)
    return _EXCEPTIONS.get(reason, exceptions.DownloadFailedError)(detail)
