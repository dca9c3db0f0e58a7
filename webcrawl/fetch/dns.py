"""Resolution of host names through the system's resolver, with a cache."""

import asyncio
import ipaddress
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError

# The system's resolver does not tell a record's own time to live.
ANSWER_TTL = 300.0
FAILURE_TTL = 10.0


def system_lookup(host: str) -> list[str]:
    if host.endswith(".localhost"):  # RFC 6761, 6.3 says never to ask the network for these.
        host = "localhost"
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class Resolver:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(32, "dns")
        self._cache: Recent[str, tuple[float, list[str] | str]] = Recent(50_000)

    async def addresses(self, host: str) -> list[str]:
        """Return the host's IPv4 and IPv6 addresses, in the order in which to try them."""
        expires, answer = self._cache.get(host, (0.0, ""))
        if not answer or expires <= monotonic():
            answer = await self._ask(host)
            ttl = FAILURE_TTL if isinstance(answer, str) else ANSWER_TTL
            self._cache[host] = (monotonic() + ttl, answer)
        if isinstance(answer, str):
            raise FetchError(Reason.DNS_ERROR, f"{host} could not be resolved: {answer}")
        return answer

    async def _ask(self, host: str) -> list[str] | str:
        with suppress(ValueError):
            return [str(ipaddress.ip_address(host.strip("[]")))]
        try:
            return await asyncio.wrap_future(self._threads.submit(system_lookup, host))
        except OSError as error:
            return error.strerror or repr(error)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
