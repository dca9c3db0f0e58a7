"""One connection, and the framing of the responses on it (RFC 9112)."""

import asyncio
import math
import re
from dataclasses import dataclass

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError, Head, NotNowError
from webcrawl.fetch.spooling import Spool

MAX_HEAD_SIZE = 256 * 1024
_LONGEST_SILENCE = 30.0  # the time allowed without a byte arriving
_TIMER_SLACK = 0.01
_READ_SIZE = 1024 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"\s*([0-9A-Fa-f]{1,15})\s*(;|$)")


@dataclass(frozen=True)
class Limits:
    body_size: float
    seconds: float  # the time allowed for the whole response


class Connection:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, address: str
    ) -> None:
        self.address = address
        self.writer = writer
        self._reader = reader
        self._buffer = bytearray()
        self._used = False
        self._between_responses = True
        self._deadline = math.inf
        self._most_bytes = math.inf

    @property
    def reusable(self) -> bool:
        closed = self._reader.at_eof() or self.writer.is_closing()
        return self._between_responses and not self._buffer and not closed

    def close(self) -> None:
        if not self.writer.is_closing():
            self.writer.transport.abort()

    async def ask(self, request: bytes, limits: Limits) -> Head:
        """Send a request and read the head of its final response."""
        reused, self._used, self._between_responses = self._used, True, False
        self._most_bytes = limits.body_size
        self._deadline = asyncio.get_running_loop().time() + limits.seconds
        self.writer.write(request)
        try:
            while (head := Head.parse(await self._head())).status < 200:
                pass
        except FetchError as cut:
            if reused and cut.reason is Reason.DISCONNECTED:
                raise NotNowError("the server had closed an idle connection") from None
            raise
        return head

    async def body(self, head: Head, method: str, body: Spool) -> Reason | None:
        """Write as much of the body as arrives, and return the reason if that is not all of it."""
        try:
            if method == "HEAD" or head.status in (204, 304):
                pass
            elif "chunked" in head.tokens("transfer-encoding"):
                await self._chunks(body)
            elif (length := head.content_length) is not None:
                await self._copy(length, body)
            else:
                await self._until_closed(body)
        except FetchError as cut:
            overdue = asyncio.get_running_loop().time() >= self._deadline - _TIMER_SLACK
            return Reason.BODY_TOO_SLOW if overdue else cut.reason
        keep_alive = head.protocol == "HTTP/1.1" and "close" not in head.tokens("connection")
        self._between_responses = keep_alive
        return None

    async def _head(self) -> bytes:
        searched = 0
        while True:
            if not searched:  # A line break may be left over from the previous body.
                self._buffer = self._buffer.lstrip()
            if end := _END_OF_HEAD.search(self._buffer, max(searched - 3, 0), MAX_HEAD_SIZE):
                return self._take(end.end())
            if not b"HTTP/".startswith(self._buffer[:5].upper()):
                return self._take(len(self._buffer))
            if (searched := len(self._buffer)) >= MAX_HEAD_SIZE:
                raise FetchError(Reason.HEADERS_TOO_LARGE)
            await self._fill()

    async def _chunks(self, body: Spool) -> None:
        while True:
            line = await self._line()
            if not line.strip():  # This line break ends the previous chunk.
                continue
            if not (size := _CHUNK_SIZE.match(line)):
                raise FetchError(Reason.BAD_RESPONSE)
            if not (length := int(size[1], 16)):
                break
            await self._copy(length, body)
        try:
            while (await self._line()).strip():  # Trailers are skipped.
                pass
        except FetchError:  # The body is whole even without its trailers.
            self.close()

    async def _until_closed(self, body: Spool) -> None:
        try:
            await self._copy(math.inf, body)
        except FetchError as cut:
            # A connection that was reset, and not closed, has cut the body short.
            if cut.reason is not Reason.DISCONNECTED or self._reader.exception():
                raise

    async def _copy(self, length: float, body: Spool) -> None:
        while length:
            if body.size >= self._most_bytes and self._buffer:
                raise FetchError(Reason.BODY_TOO_LARGE)
            if not self._buffer:
                await self._fill()
            size = int(min(length, len(self._buffer), self._most_bytes - body.size))
            body.write(self._take(size))
            length -= size

    async def _line(self) -> bytes:
        while (end := self._buffer.find(b"\n")) < 0:
            if len(self._buffer) > MAX_HEAD_SIZE:
                raise FetchError(Reason.BAD_RESPONSE)
            await self._fill()
        return self._take(end + 1)

    def _take(self, size: int) -> bytes:
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    async def _fill(self) -> None:
        if (now := asyncio.get_running_loop().time()) >= self._deadline:
            raise FetchError(Reason.TIMEOUT)
        try:
            async with asyncio.timeout_at(min(self._deadline, now + _LONGEST_SILENCE)):
                data = await self._reader.read(_READ_SIZE)
        except TimeoutError:
            raise FetchError(Reason.TIMEOUT) from None
        except OSError:
            data = b""
        if not data:
            raise FetchError(Reason.DISCONNECTED)
        self._buffer += data
