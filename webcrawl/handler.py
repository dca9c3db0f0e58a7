"""Scrapy's download handler for http and https, on webcrawl's own client."""

import asyncio
import ipaddress
import math
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from webcrawl.addon import Component
from webcrawl.documents.coding import ACCEPT_ENCODING
from webcrawl.documents.model import HTML_TYPES
from webcrawl.network.client import Client, Fetch
from webcrawl.network.connection import Limits
from webcrawl.network.messages import Exchange, Head, NotNowError
from webcrawl.options.admission import type_wanted
from webcrawl.outcomes import Role
from webcrawl.requests import ticket_of
from webcrawl.scheduler import stop_waiting
from webcrawl.worker.ticket import Ticket


class HttpHandler(Component):
    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._client = Client(verify=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"))
        self._limits = Limits(
            settings.getint("DOWNLOAD_MAXSIZE") or math.inf,
            settings.getfloat("DOWNLOAD_TIMEOUT") or math.inf,
        )
        self._under_way: set[asyncio.Timeout] = set()
        crawler.signals.connect(self._abort, stop_waiting)

    async def download_request(self, request: Request) -> Response:
        ticket = ticket_of(request)
        request.headers.setdefault(b"Accept-Encoding", ACCEPT_ENCODING)
        fields = [(name, value) for name, values in request.headers.items() for value in values]
        fetch = Fetch(
            request.url,
            self._limits,
            fields,
            request.method,
            request.body,
            lambda head: ticket is None or _wants_body(ticket, head),
        )
        started = time.monotonic()
        exchange = await self._fetch(fetch)
        request.meta["download_latency"] = time.monotonic() - started
        self.worker.counts["responses"] += 1
        self.worker.counts["response_bytes"] += len(exchange.body)
        if ticket:
            ticket.exchange = exchange
        return _response(exchange)

    async def close(self) -> None:
        self._client.close()

    async def _fetch(self, fetch: Fetch) -> Exchange:
        try:
            async with asyncio.timeout(None) as abort:
                self._under_way.add(abort)
                try:
                    return await self._client.fetch(fetch)
                finally:
                    self._under_way.discard(abort)
        except TimeoutError:
            raise NotNowError("the crawl is stopping") from None

    def _abort(self) -> None:
        for abort in self._under_way:
            abort.reschedule(0)


def _wants_body(ticket: Ticket, head: Head) -> bool:
    """HTML is always read, since its links lead to the types that are wanted."""
    if ticket.entry.role is not Role.PAGE or not 200 <= head.status < 300:
        return True
    label = head.media_type
    return label in (None, *HTML_TYPES) or type_wanted(ticket.options.types, label)


def _response(exchange: Exchange) -> Response:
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
