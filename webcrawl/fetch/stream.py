"""The bytes of one connection."""

import asyncio
import ssl
from typing import cast

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError

_MOST_BUFFERED = 1024 * 1024


class Stream(asyncio.Protocol):
    """Unlike asyncio's StreamReader, this shows the bytes that have come while nobody read."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self.buffer = bytearray()
        self.has_ended = False
        self.was_reset = False
        self.heard_at = 0.0  # The latest bytes came at this time on the event loop's clock.
        self._arrival: asyncio.Future[None] | None = None
        self._is_paused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        if len(self.buffer) > _MOST_BUFFERED and not self._is_paused:
            self._is_paused = True
            self.transport.pause_reading()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.has_ended, self.was_reset = True, exc is not None
        self._wake()

    async def start_tls(self, context: ssl.SSLContext, host: str, seconds: float) -> None:
        transport = await asyncio.get_running_loop().start_tls(
            self.transport, self, context, server_hostname=host, ssl_handshake_timeout=seconds
        )
        if transport is None:
            raise ConnectionResetError
        self.transport = transport

    async def fill(self, deadline: float) -> None:
        """Wait for more bytes, until a time on the event loop's clock."""
        loop, size = asyncio.get_running_loop(), len(self.buffer)
        if loop.time() >= deadline:
            raise FetchError(Reason.TIMEOUT)
        if not self.has_ended:
            if self._is_paused:
                self._is_paused = False
                self.transport.resume_reading()
            self._arrival = loop.create_future()
            timer = loop.call_later(min(deadline - loop.time(), 2**24), self._wake)
            try:
                await self._arrival
            finally:
                timer.cancel()
        if len(self.buffer) == size:
            raise FetchError(Reason.DISCONNECTED if self.has_ended else Reason.TIMEOUT)
        self.heard_at = loop.time()

    def take(self, size: int) -> bytes:
        taken = bytes(self.buffer[:size])
        del self.buffer[:size]
        return taken

    def close(self) -> None:
        self.has_ended = True
        self.transport.abort()

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)
