"""Opening a connection: directly or through a proxy, with or without TLS."""

import asyncio
import os
import ssl
import urllib.request
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urlsplit

import certifi

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.messages import FetchError, request_head
from webcrawl.urls.resolve import authority_of, effective_port, host_of, try_resolve

_TIMEOUT = 10.0


@dataclass(frozen=True)
class Proxy:
    url: str
    authorization: bytes | None = None

    @property
    def fields(self) -> list[tuple[bytes, bytes]]:
        return [(b"Proxy-Authorization", self.authorization)] if self.authorization else []


def proxy_from_environment(url: str) -> Proxy | None:
    """Return the proxy that variables such as https_proxy and no_proxy choose for `url`.

    This is for fetches outside a crawl. In a crawl, Scrapy's middleware chooses the proxy.
    """
    address = urllib.request.getproxies().get(url.partition(":")[0])
    if not address or urllib.request.proxy_bypass(authority_of(url)):
        return None
    address = address if "://" in address else f"http://{address}"
    if (resolved := try_resolve(address)) is None:
        raise FetchError(Reason.CONNECT_ERROR, "the proxy is not an http or https proxy")
    parts = urlsplit(address)
    login = unquote(f"{parts.username}:{parts.password or ''}").encode()
    return Proxy(resolved, b"Basic " + b64encode(login) if parts.username else None)


class Dialer:
    def __init__(self, *, verify: bool = True, authorities: str | None = None) -> None:
        self._verify = verify
        self._authorities = authorities

    async def connect(self, url: str, addresses: list[str], proxy: Proxy | None) -> Connection:
        """Open a connection for `url`. With a proxy, `addresses` are those of the proxy."""
        first_hop = proxy.url if proxy else url
        connection = await _dial(addresses, effective_port(first_hop))
        try:
            if first_hop.startswith("https:"):
                await self._start_tls(connection, host_of(first_hop))
            if proxy and url.startswith("https:"):
                await _tunnel(connection, f"{host_of(url)}:{effective_port(url)}", proxy)
                await self._start_tls(connection, host_of(url))
        except BaseException:
            connection.close()
            raise
        return connection

    async def _start_tls(self, connection: Connection, host: str) -> None:
        try:
            await connection.writer.start_tls(
                self._tls, server_hostname=host.strip("[]"), ssl_handshake_timeout=_TIMEOUT
            )
        except ssl.SSLCertVerificationError as error:
            raise FetchError(
                Reason.TLS_ERROR,
                f"the certificate of {host} is not trusted ({error.verify_message.rstrip('.')}); "
                "a private authority can be named in WEBCRAWL_CA_FILE",
            ) from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "reason", None) or str(error) or "the server hung up"
            raise FetchError(Reason.TLS_ERROR, f"TLS with {host} failed: {cause}") from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for authorities in filter(None, (certifi.where(), self._authorities)):
            context.load_verify_locations(authorities)
        if not self._verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context


async def _dial(addresses: list[str], port: int) -> Connection:
    cause = ""
    for address in addresses:
        try:
            async with asyncio.timeout(max(_TIMEOUT / len(addresses), 2.0)):
                return Connection(*await asyncio.open_connection(address, port), address)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no answer"
    raise FetchError(Reason.CONNECT_ERROR, f"cannot connect to {address} port {port}: {cause}")


async def _tunnel(connection: Connection, authority: str, proxy: Proxy) -> None:
    request = request_head("CONNECT", authority, [(b"Host", authority.encode()), *proxy.fields])
    try:
        answer = str((await connection.ask(request, Limits(0, 3 * _TIMEOUT))).status)
    except FetchError as error:
        answer = error.detail
    if not answer.startswith("2"):
        detail = f"the proxy {proxy.url} did not connect to {authority}: {answer}"
        raise FetchError(Reason.CONNECT_ERROR, detail)
