"""Fetching one URL: where to connect, which connection to reuse, and the exchange itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.address_limit import AddressLimit
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.dialing import Dialer, Proxy
from webcrawl.fetch.dns import Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError, Fields, Head, NotNowError, request_head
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
    address_cap: int = 8
    wants_body: Callable[[Head], bool] = lambda head: True


class Client:
    def __init__(self, guard: Guard, dialer: Dialer, most_idle: int) -> None:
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
        host, route = host_of(fetch.url), (origin_of(fetch.url), fetch.proxy)
        addresses = await self._permitted(host, proxied=fetch.proxy is not None)
        async with self._address_limit.place_at(min(addresses, default=host), fetch.address_cap):
            if (connection := self._reuse(route)) is None:
                if fetch.proxy:
                    addresses = await self._resolver.addresses(host_of(fetch.proxy.url))
                addresses = _both_families_first(addresses)[:_MAX_ADDRESSES_TRIED]
                connection = await self._dialer.connect(fetch.url, addresses, fetch.proxy)
            try:
                return await _exchange(connection, fetch)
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


async def _exchange(connection: Connection, fetch: Fetch) -> Exchange:
    target, fields, secrets = target_of(fetch.url), _fields(fetch), fetch.secret_fields
    sent = recorded = request_head(fetch.method, target, fields) + fetch.body
    if fetch.proxy and fetch.url.startswith("http:"):
        target, secrets = fetch.url, [*secrets, *fetch.proxy.fields]
    if secrets or fetch.proxy:
        sent = request_head(fetch.method, target, [*fields, *secrets]) + fetch.body

    started_at, started = time.time(), time.monotonic()
    head = await connection.ask(sent, fetch.limits)
    if fetch.wants_body(head):
        body, cut_by = await connection.body(head, fetch.method)
    else:
        body, cut_by = b"", Reason.MEDIA_TYPE
    address = None if fetch.proxy else connection.address
    seconds = time.monotonic() - started
    return Exchange(fetch.url, recorded, head, body, cut_by, address, started_at, seconds)


def _fields(fetch: Fetch) -> Fields:
    implied = {b"Host": authority_of(fetch.url).encode()}
    if fetch.body or fetch.method in ("POST", "PUT"):
        implied[b"Content-Length"] = b"%d" % len(fetch.body)
    given = {name for name, _ in fetch.fields}
    return [*(field for field in implied.items() if field[0] not in given), *fetch.fields]
