"""Opening a connection: directly or through a proxy, with or without TLS."""

import asyncio
import os
from typing import NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.messages import FetchError, request_head
from webcrawl.fetch.proxies import Proxy
from webcrawl.fetch.stream import Stream
from webcrawl.fetch.tls import Tls
from webcrawl.urls.resolve import effective_port, host_of

_SHARE_OF_TIME = 0.25  # Each step of connecting gets this share of the time for a response.
_LEAST_TIME, _MOST_TIME = 10.0, 300.0


class Route(NamedTuple):
    """All that a connection is for. Requests with the same route can share one."""

    origin: str
    proxy: Proxy | None = None
    source: tuple[str, int] | None = None  # This is the local address and port.


async def connect(route: Route, addresses: list[str], tls: Tls, limits: Limits) -> Connection:
    """Open a connection. `addresses` are those of the proxy, if it speaks HTTP."""
    url, proxy = f"{route.origin}/", route.proxy
    host, port = host_of(url), effective_port(url)
    seconds = min(max(_SHARE_OF_TIME * limits.seconds, _LEAST_TIME), _MOST_TIME)
    if proxy and proxy.is_socks:
        connection = await _through_socks(proxy, route, addresses, seconds)
    else:
        connection = await _dial(addresses, proxy.port if proxy else port, route, seconds)
    try:
        if proxy and proxy.scheme == "https":
            await tls.start(connection.stream, proxy.host, seconds)
        if url.startswith("https:"):
            if proxy and not proxy.is_socks:
                await _tunnel(connection.stream, f"{host}:{port}", proxy, seconds)
            await tls.start(connection.stream, host.strip("[]"), seconds)
    except BaseException:
        connection.close()
        raise
    return connection


async def _dial(addresses: list[str], port: int, route: Route, seconds: float) -> Connection:
    loop, cause = asyncio.get_running_loop(), ""
    for address in addresses:
        try:
            async with asyncio.timeout(seconds / len(addresses)):
                _, stream = await loop.create_connection(
                    Stream, address, port, local_addr=route.source
                )
                return Connection(stream, address)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no answer"
    whom = f"the proxy at {address}" if route.proxy else address
    raise FetchError(Reason.CONNECT_ERROR, f"cannot connect to {whom} port {port}: {cause}")


async def _tunnel(stream: Stream, authority: str, proxy: Proxy, seconds: float) -> None:
    request = request_head("CONNECT", authority, [(b"Host", authority.encode()), *proxy.fields])
    try:
        answer = str((await Connection(stream, "").ask(request, Limits(0, seconds))).status)
    except FetchError as error:
        answer = error.detail
    if not answer.startswith("2"):
        detail = f"the proxy {proxy} did not connect to {authority}: {answer}"
        raise FetchError(Reason.CONNECT_ERROR, detail)


async def _through_socks(
    proxy: Proxy, route: Route, addresses: list[str], seconds: float
) -> Connection:
    import python_socks  # Few crawls need it.
    from python_socks.async_.asyncio import Proxy as Socks

    url, resolves = f"{route.origin}/", proxy.scheme.endswith(("a", "h"))
    kind = python_socks.ProxyType.SOCKS5 if "5" in proxy.scheme else python_socks.ProxyType.SOCKS4
    user, password = proxy.login or (None, None)
    socks = Socks(kind, proxy.host, proxy.port, user, password, rdns=True)
    target = host_of(url).strip("[]") if resolves or not addresses else addresses[0]
    errors = (python_socks.ProxyError, python_socks.ProxyTimeoutError, OSError)
    try:
        sock = await socks.connect(target, effective_port(url), seconds, local_addr=route.source)
        _, stream = await asyncio.get_running_loop().create_connection(Stream, sock=sock)
    except errors as error:
        detail = f"the proxy {proxy} did not connect to {host_of(url)}: {error}"
        raise FetchError(Reason.CONNECT_ERROR, detail) from None
    return Connection(stream, target)
