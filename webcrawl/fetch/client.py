"""Fetching one URL: where to connect, which connection to reuse, and the exchange itself."""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.address_limit import AddressLimit, Share
from webcrawl.fetch.coding import is_known_coding, unpack
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.dialing import Route, connect
from webcrawl.fetch.dns import Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError, Fields, Head, NotNowError, request_head
from webcrawl.fetch.proxies import Proxy
from webcrawl.fetch.spooling import Spool
from webcrawl.fetch.tls import Tls
from webcrawl.urls.resolve import authority_of, host_of, origin_of, target_of

_MAX_ADDRESSES_TRIED = 4
_IDEMPOTENT = ("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE")  # RFC 9110, 9.2.2
_RANGE = re.compile(r"bytes\s+0-(\d{1,18})/(\d{1,18})", re.IGNORECASE)


def is_idempotent(method: str) -> bool:
    return method in _IDEMPOTENT


@dataclass(frozen=True, slots=True)
class Fetch:
    url: str
    limits: Limits
    fields: Fields = ()
    secret_fields: Fields = ()  # These are sent, but are left out of the exchange's record.
    method: str = "GET"
    body: bytes = b""
    is_body_secret: bool = False
    proxy: Proxy | None = None
    source: tuple[str, int] | None = None  # This is the local address and port.
    may_repeat: bool = True  # If not, it gets a new connection, since an idle one may be dead.
    share: Share = Share()
    # Each of these returns the reason to end the download, or None.
    on_head: Callable[[Head], Reason | None] = lambda head: None
    on_piece: Callable[[bytes], Reason | None] | None = None
    # This returns the seconds for which a response closes its address to other hosts.
    closes_for: Callable[[Head], float] = lambda head: 0.0
    # This is awaited with the body's size, before the body is taken into memory.
    room_for: Callable[[int], Awaitable[None]] | None = None


class Client:
    def __init__(
        self, guard: Guard, tls: Tls, most_idle: int, spool_in: Path | None = None
    ) -> None:
        self._spool_in = spool_in
        self._most_idle = most_idle
        self._guard = guard
        self._tls = tls
        self._resolver = Resolver()
        self._address_limit = AddressLimit()
        # The route that has been idle for longest comes first.
        self._idle: dict[Route, list[Connection]] = {}
        self._idle_count = 0

    async def fetch(self, fetch: Fetch) -> Exchange:
        """Send a request and return the exchange, in which a body that ended early is marked.

        Raise FetchError if no response head arrives.
        """
        with closing(Spool(self._spool_in)) as body:
            exchange = await self._fetch(fetch, body)
            if fetch.room_for:  # A body with a transfer coding may unpack to any size.
                is_packed = set(exchange.head.transfer_codings) - {"chunked"}
                await fetch.room_for(_most_unpacked(fetch) if is_packed else body.size)
            return _with_body(exchange, body.read(), fetch)

    async def _fetch(self, fetch: Fetch, body: Spool) -> Exchange:
        host, proxy = host_of(fetch.url), fetch.proxy
        route = Route(origin_of(fetch.url), proxy, fetch.source)
        addresses = await self._permitted(host, proxied=proxy is not None)
        address = min(addresses, default=host)
        async with self._address_limit.place_at(address, host, fetch.share):
            if not (fetch.may_repeat and (connection := self._reuse(route))):
                if proxy and not proxy.is_socks:
                    addresses = await self._resolver.addresses(proxy.host)
                addresses = addresses and _both_families_first(addresses)[:_MAX_ADDRESSES_TRIED]
                connection = await connect(route, addresses, self._tls, fetch.limits)
            try:
                exchange = await _exchange(connection, fetch, body)
                self._address_limit.close(address, host, fetch.closes_for(exchange.head))
                return exchange
            except NotNowError:
                self._close_idle(route)
                raise
            finally:
                self._keep_or_close(route, connection)

    def close(self) -> None:
        self._resolver.close()
        for route in list(self._idle):
            self._close_idle(route)

    async def _permitted(self, host: str, *, proxied: bool) -> list[str]:
        """Return the addresses of `host` that the guard permits.

        These very addresses are dialled, so a second DNS answer cannot get round the guard.
        """
        try:
            addresses = await self._resolver.addresses(host)
        except FetchError:
            if proxied:  # Perhaps only the proxy can resolve names.
                return []
            raise
        permitted = [address for address in addresses if self._guard.permits(host, address)]
        if not permitted or (proxied and permitted != addresses):
            private = next(address for address in addresses if address not in permitted)
            where = private if private == host.strip("[]") else f"{host} is at {private}"
            raise FetchError(Reason.PRIVATE_ADDRESS, where)
        return permitted

    def _reuse(self, route: Route) -> Connection | None:
        while idle := self._idle.get(route):
            connection = idle.pop()
            self._idle_count -= 1
            if not idle:
                del self._idle[route]
            if connection.reusable:
                return connection
            connection.close()
        return None

    def _keep_or_close(self, route: Route, connection: Connection) -> None:
        if not connection.reusable:
            connection.close()
            return
        self._idle[route] = [*self._idle.pop(route, []), connection]
        self._idle_count += 1
        if self._idle_count > self._most_idle:
            self._close_idle(next(iter(self._idle)))

    def _close_idle(self, route: Route) -> None:
        for connection in self._idle.pop(route, []):
            connection.close()
            self._idle_count -= 1


def _both_families_first(addresses: list[str]) -> list[str]:
    """Put an address of each IP version first, so that a broken IPv6 route costs only one try."""
    other = [address for address in addresses if (":" in address) != (":" in addresses[0])]
    return list(dict.fromkeys([addresses[0], *other[:1], *addresses]))


async def _exchange(connection: Connection, fetch: Fetch, body: Spool) -> Exchange:
    """Return the exchange without its body, which goes to the spool."""
    target, fields, secrets = target_of(fetch.url), _fields(fetch), fetch.secret_fields
    sent = recorded = request_head(fetch.method, target, fields) + fetch.body
    recorded = recorded.removesuffix(fetch.body) if fetch.is_body_secret else recorded
    forwarder = fetch.proxy if fetch.proxy and fetch.proxy.forwards(fetch.url) else None
    if forwarder:
        target, secrets = fetch.url, [*secrets, *forwarder.fields]
    if secrets or forwarder:
        sent = request_head(fetch.method, target, [*fields, *secrets]) + fetch.body

    def write(piece: bytes) -> None:
        body.write(piece)
        if fetch.on_piece and (reason := fetch.on_piece(piece)):
            raise FetchError(reason)

    started_at, started = time.time(), time.monotonic()
    certificate = connection.certificate
    head = await connection.ask(sent, fetch.limits)
    if forwarder:
        forwarder.check(head)
    cut_by = fetch.on_head(head) or await connection.body(head, fetch.method, write)
    address = None if fetch.proxy else connection.address
    seconds = time.monotonic() - started
    return Exchange(
        fetch.url, recorded, head, b"", cut_by, address, started_at, seconds, certificate
    )


def _with_body(exchange: Exchange, body: bytes, fetch: Fetch) -> Exchange:
    """Return the exchange with its body, which is rid of transfer codings such as gzip."""
    head, cut_by = exchange.head, exchange.cut_by
    if codings := [coding for coding in head.transfer_codings if coding != "chunked"]:
        body, flaw = unpack(body, codings, _most_unpacked(fetch))
        flaw = flaw or (None if all(map(is_known_coding, codings)) else Reason.BAD_COMPRESSION)
        cut_by = cut_by or (Reason.BODY_TOO_LARGE if flaw is Reason.TOO_LARGE_TO_READ else flaw)
    if head.status == 206 and not any(name.lower() == b"range" for name, _ in fetch.fields):
        found = _RANGE.fullmatch(head.get("content-range") or "")
        cut_by = cut_by or (
            None if found and int(found[1]) + 1 == int(found[2]) else Reason.PARTIAL
        )
    return replace(exchange, body=body, cut_by=cut_by)


def _most_unpacked(fetch: Fetch) -> int:
    return int(min(fetch.limits.body_size, 2**30))


def _fields(fetch: Fetch) -> Fields:
    implied = {b"Host": authority_of(fetch.url).encode()}
    if fetch.body or fetch.method in ("POST", "PUT", "PATCH"):
        implied[b"Content-Length"] = b"%d" % len(fetch.body)
    given = {name for name, _ in fetch.fields}
    return [*(field for field in implied.items() if field[0] not in given), *fetch.fields]
