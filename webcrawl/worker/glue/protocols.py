"""Other protocols than HTTP, by Scrapy download handlers that are held to the crawl's limits."""

import asyncio
import math
import time
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.dns import Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import FetchError
from webcrawl.urls.resolve import host_of
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import context_of
from webcrawl.worker.glue.responses import exchange_for, response_for


@dataclass(eq=False)
class GuardedHandler(Component):
    """Runs a project's own download handlers behind the address guard and the size limit."""

    crawler: Crawler
    guard: Guard

    lazy = False

    def __post_init__(self) -> None:
        settings = self.crawler.settings
        self._paths = settings.getdict("GUARDED_DOWNLOAD_HANDLERS")
        self._handlers: dict[str, Any] = {}
        self._resolver = Resolver()
        self._size = settings.getint("DOWNLOAD_MAXSIZE") or math.inf
        self._seconds = settings.getfloat("DOWNLOAD_TIMEOUT") or None

    async def download_request(self, request: Request) -> Response:
        addresses = await self._resolver.addresses(host := host_of(request.url))
        if barred := [address for address in addresses if not self.guard.permits(host, address)]:
            raise FetchError(Reason.PRIVATE_ADDRESS, f"{host} is at {barred[0]}")
        request.meta["address"], started = addresses[0], time.time()
        exchange = exchange_for(request, await self._download(request))
        exchange = replace(exchange, started_at=started, seconds=time.time() - started)
        if len(exchange.body) > self._size:
            body = exchange.body[: int(self._size)]
            exchange = replace(exchange, body=body, cut_by=Reason.BODY_TOO_LARGE)
        if context := context_of(request):
            context.advance(context.page.fetched(exchange))
        return response_for(exchange)

    async def _download(self, request: Request) -> Response:
        if (scheme := request.url.partition(":")[0]) not in self._handlers:
            self._handlers[scheme] = build_from_crawler(
                load_object(self._paths[scheme]), self.crawler
            )
        try:
            async with asyncio.timeout(self._seconds):
                answer = self._handlers[scheme].download_request(request)
                response: Response = await ensure_awaitable(answer)
                return response
        except TimeoutError:
            raise FetchError(Reason.TIMEOUT, f"no answer in {self._seconds:g} s") from None
        except OSError as error:
            raise FetchError(Reason.CONNECT_ERROR, str(error)) from error

    async def close(self) -> None:
        self._resolver.close()
        for handler in (one for one in self._handlers.values() if hasattr(one, "close")):
            await ensure_awaitable(handler.close())
