"""Fetching one URL: where to connect, which connection to reuse, and the exchange itself."""

import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.address_limit import AddressLimit, Share
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.dialing import Dialer, Proxy
from webcrawl.fetch.dns import Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError, Fields, Head, NotNowError, request_head
from webcrawl.fetch.spooling import Spool
from webcrawl.urls.resolve import authority_of, host_of, origin_of, target_of

_MAX_ADDRESSES_TRIED = 4

_Route = tuple[str, Proxy | None]


@dataclass(frozen=True, slots=True)
class Fetch:
    url: str
    limits: Limits
    fields: Fields = ()
    secret_fields: Fields = ()  # These are sent, but are left out of the exchange's record.
    method: str = "GET"
    body: bytes = b""
    proxy: Proxy | None = None
    share: Share = Share()
    wants_body: Callable[[Head], bool] = lambda head: True
    # This returns the seconds for which a response closes its address to other hosts.
    closes_for: Callable[[Head], float] = lambda head: 0.0
    # This is awaited with the body's size, before the body is taken into memory.
    room_for: Callable[[int], Awaitable[None]] | None = None


class Client:
    def __init__(
        self, guard: Guard, dialer: Dialer, most_idle: int, spool_in: Path | None = None
    ) -> None:
        self._spool_in = spool_in
        self._most_idle = most_idle
        self._guard = guard
        self._dialer = dialer
        self._resolver = Resolver()
        self._address_limit = AddressLimit()
        # The route that has been idle for longest comes first.
        self._idle: dict[_Route, list[Connection]] = {}
        self._idle_count = 0

    async def fetch(self, fetch: Fetch) -> Exchange:
        """Send a request and return the exchange, in which a body that ended early is marked.

        Raise FetchError if no response head arrives.
        """
        with closing(Spool(self._spool_in)) as body:
            exchange = await self._fetch(fetch, body)
            if fetch.room_for:
                await fetch.room_for(body.size)
            return replace(exchange, body=body.read())

    async def _fetch(self, fetch: Fetch, body: Spool) -> Exchange:
        host, route = host_of(fetch.url), (origin_of(fetch.url), fetch.proxy)
        addresses = await self._permitted(host, proxied=fetch.proxy is not None)
        address = min(addresses, default=host)
        async with self._address_limit.place_at(address, host, fetch.share):
            if (connection := self._reuse(route)) is None:
                if fetch.proxy:
                    addresses = await self._resolver.addresses(host_of(fetch.proxy.url))
                addresses = _both_families_first(addresses)[:_MAX_ADDRESSES_TRIED]
                connection = await self._dialer.connect(fetch.url, addresses, fetch.proxy)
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

    def _reuse(self, route: _Route) -> Connection | None:
        while idle := self._idle.get(route):
            connection = idle.pop()
            self._idle_count -= 1
            if not idle:
                del self._idle[route]
            if connection.reusable:
                return connection
            connection.close()
        return None

    def _keep_or_close(self, route: _Route, connection: Connection) -> None:
        if not connection.reusable:
            connection.close()
            return
        self._idle[route] = [*self._idle.pop(route, []), connection]
        self._idle_count += 1
        if self._idle_count > self._most_idle:
            self._close_idle(next(iter(self._idle)))

    def _close_idle(self, route: _Route) -> None:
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
    if fetch.proxy and fetch.url.startswith("http:"):
        target, secrets = fetch.url, [*secrets, *fetch.proxy.fields]
    if secrets or fetch.proxy:
        sent = request_head(fetch.method, target, [*fields, *secrets]) + fetch.body

    started_at, started = time.time(), time.monotonic()
    head = await connection.ask(sent, fetch.limits)
    is_wanted = fetch.wants_body(head)
    cut_by = await connection.body(head, fetch.method, body) if is_wanted else Reason.MEDIA_TYPE
    address = None if fetch.proxy else connection.address
    seconds = time.monotonic() - started
    return Exchange(fetch.url, recorded, head, b"", cut_by, address, started_at, seconds)


def _fields(fetch: Fetch) -> Fields:
    implied = {b"Host": authority_of(fetch.url).encode()}
    if fetch.body or fetch.method in ("POST", "PUT"):
        implied[b"Content-Length"] = b"%d" % len(fetch.body)
    given = {name for name, _ in fetch.fields}
    return [*(field for field in implied.items() if field[0] not in given), *fetch.fields]
