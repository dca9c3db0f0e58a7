"""Fetching one URL: connecting, keeping connections for reuse, and the exchange itself."""

import asyncio
import os
import ssl
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import certifi

from webcrawl.network.connection import Connection, Limits
from webcrawl.network.dns import Resolver
from webcrawl.network.messages import Exchange, FetchError, Head, NotNowError, request_head
from webcrawl.outcomes import Reason
from webcrawl.urls.resolve import authority_of, host_of, origin_of, port_of, target_of

_CONNECT_TIMEOUT = 10.0
_MAX_IDLE_CONNECTIONS = 256


@dataclass(frozen=True, slots=True)
class Fetch:
    url: str
    limits: Limits
    fields: Sequence[tuple[bytes, bytes]] = ()
    method: str = "GET"
    body: bytes = b""
    wants_body: Callable[[Head], bool] = lambda head: True


class Client:
    def __init__(self, *, verify: bool = True) -> None:
        self._verify = verify
        self._resolver = Resolver()
        self._idle: dict[str, list[Connection]] = {}  # the origin idle for longest comes first
        self._idle_count = 0

    async def fetch(self, fetch: Fetch) -> Exchange:
        """Raises FetchError if no response head arrives. A body that ends early is marked."""
        origin = origin_of(fetch.url)
        request = _request(fetch)
        connection = self._reuse(origin) or await self._connect(fetch.url)
        started_at = time.time()
        try:
            head = await connection.ask(request, fetch.limits)
            if fetch.wants_body(head):
                body, cut_by = await connection.body(head, fetch.method)
            else:
                body, cut_by = b"", Reason.MEDIA_TYPE
        except NotNowError:
            self._hang_up(origin)
            raise
        finally:
            self._keep_or_close(origin, connection)
        return Exchange(fetch.url, request, head, body, cut_by, connection.address, started_at)

    def close(self) -> None:
        self._resolver.close()
        for origin in list(self._idle):
            self._hang_up(origin)

    async def _connect(self, url: str) -> Connection:
        host, secure = host_of(url), url.startswith("https:")
        port = port_of(url) or (443 if secure else 80)
        connection = await _dial(await self._resolver.addresses(host), port)
        if secure:
            await self._start_tls(connection, host)
        return connection

    async def _start_tls(self, connection: Connection, host: str) -> None:
        try:
            await connection.writer.start_tls(
                self._tls, server_hostname=host.strip("[]"), ssl_handshake_timeout=_CONNECT_TIMEOUT
            )
        except (OSError, ValueError) as error:
            connection.close()
            cause = getattr(error, "verify_message", None) or str(error) or "the server hung up"
            raise FetchError(Reason.TLS_ERROR, f"TLS with {host} failed: {cause}") from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
        if not self._verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context

    def _reuse(self, origin: str) -> Connection | None:
        while idle := self._idle.get(origin):
            connection = idle.pop()
            self._idle_count -= 1
            if not idle:
                del self._idle[origin]
            if connection.reusable:
                return connection
            connection.close()
        return None

    def _keep_or_close(self, origin: str, connection: Connection) -> None:
        if not connection.reusable:
            connection.close()
            return
        self._idle[origin] = [*self._idle.pop(origin, []), connection]
        self._idle_count += 1
        if self._idle_count > _MAX_IDLE_CONNECTIONS:
            self._hang_up(next(iter(self._idle)))

    def _hang_up(self, origin: str) -> None:
        for connection in self._idle.pop(origin, []):
            connection.close()
            self._idle_count -= 1


async def _dial(addresses: list[str], port: int) -> Connection:
    cause = ""
    for address in addresses:
        try:
            async with asyncio.timeout(max(_CONNECT_TIMEOUT / len(addresses), 2.0)):
                return Connection(*await asyncio.open_connection(address, port), address)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no answer"
    raise FetchError(Reason.CONNECT_ERROR, f"cannot connect to {address} port {port}: {cause}")


def _request(fetch: Fetch) -> bytes:
    fields = {b"Host": authority_of(fetch.url).encode()}
    if fetch.body or fetch.method in ("POST", "PUT"):
        fields[b"Content-Length"] = b"%d" % len(fetch.body)
    given = {name for name, _ in fetch.fields}
    implied = [field for field in fields.items() if field[0] not in given]
    return request_head(fetch.method, target_of(fetch.url), [*implied, *fetch.fields]) + fetch.body
