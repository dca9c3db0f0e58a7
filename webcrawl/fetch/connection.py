"""The framing of the responses on one connection (RFC 9112)."""

import asyncio
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError, Head, NotNowError
from webcrawl.fetch.stream import Stream

MAX_HEAD_SIZE = 256 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"\s*0*([0-9A-Fa-f]{1,15})(\s|;|$)")

Write = Callable[[bytes], None]  # It takes a piece of a body, and may raise FetchError to end it.


@dataclass(frozen=True)
class Limits:
    body_size: float
    seconds: float  # the time allowed for the whole response


class Connection:
    def __init__(self, stream: Stream, address: str) -> None:
        self.address = address
        self.stream = stream
        self._used = False
        self._between_responses = True
        self._seconds = self._deadline = math.inf
        self._room = math.inf  # The body may have this many more bytes.

    @property
    def reusable(self) -> bool:
        """Whether it is idle and sound. One with bytes beyond a response is not (section 6.3)."""
        return self._between_responses and not (self.stream.buffer or self.stream.has_ended)

    @cached_property
    def certificate(self) -> bytes | None:
        """The server's certificate, in DER."""
        tls = None if self.stream.has_ended else self.stream.transport.get_extra_info("ssl_object")
        return tls.getpeercert(binary_form=True) if tls else None

    def close(self) -> None:
        self.stream.close()

    async def ask(self, request: bytes, limits: Limits) -> Head:
        """Send a request and read the head of its final response.

        Raise NotNowError if what comes may be left over from the time before the request.
        """
        reused, self._used, self._between_responses = self._used, True, False
        self._room, self._seconds = limits.body_size, limits.seconds
        self._deadline = asyncio.get_running_loop().time() + limits.seconds
        if not self.stream.has_ended:
            self.stream.transport.write(request)
        try:
            while (head := Head.parse(await self._head())).status < 200:
                if head.status < 100 or head.status == 101:
                    raise FetchError(Reason.BAD_RESPONSE, f"its status was {head.status}")
        except FetchError as error:
            if reused and error.reason in (Reason.DISCONNECTED, Reason.BAD_RESPONSE):
                raise NotNowError("an idle connection was closed, or had stray bytes") from None
            raise
        if reused and head.status == 408:  # RFC 9110, 15.5.9
            raise NotNowError("an idle connection had timed out")
        return head

    async def body(self, head: Head, method: str, write: Write) -> Reason | None:
        """Write as much of the body as arrives, and return the reason if that is not all of it."""
        codings, length = head.transfer_codings, head.content_length
        try:
            if method == "HEAD" or head.status in (204, 304):
                pass
            elif "chunked" in codings:
                await self._chunks(write)
            elif length is not None and not codings:
                await self._copy(length, write)
            else:
                await self._until_closed(write)
        except FetchError as cut:
            # A body that was still coming is too slow. One that had stalled is worth another try.
            now = asyncio.get_running_loop().time()
            was_coming = now - self.stream.heard_at < self._seconds / 2
            is_overdue = cut.reason is Reason.TIMEOUT and was_coming
            return Reason.BODY_TOO_SLOW if is_overdue else cut.reason
        keep_alive = head.protocol == "HTTP/1.1" and "close" not in head.tokens("connection")
        self._between_responses = keep_alive and not (codings and "content-length" in head.fields)
        return None

    async def _head(self) -> bytes:
        stream, searched = self.stream, 0
        while True:
            if not searched and stream.buffer[:1].isspace():  # It may be left from the last body.
                stream.take(len(stream.buffer) - len(stream.buffer.lstrip()))
            if end := _END_OF_HEAD.search(stream.buffer, max(searched - 3, 0), MAX_HEAD_SIZE):
                return stream.take(end.end())
            if not b"HTTP/".startswith(stream.buffer[:5].upper()):
                return stream.take(len(stream.buffer))
            if (searched := len(stream.buffer)) >= MAX_HEAD_SIZE:
                raise FetchError(Reason.HEADERS_TOO_LARGE)
            await stream.fill(self._deadline)

    async def _chunks(self, write: Write) -> None:
        while True:
            line = await self._line()
            if not line.strip():  # This line break ends the previous chunk.
                continue
            if not (size := _CHUNK_SIZE.match(line)):
                raise FetchError(Reason.BAD_RESPONSE)
            if not (length := int(size[1], 16)):
                break
            await self._copy(length, write)
        try:
            while (await self._line()).strip():  # Trailers are skipped.
                pass
        except FetchError:  # The body is whole even without its trailers.
            self.close()

    async def _until_closed(self, write: Write) -> None:
        try:
            await self._copy(math.inf, write)
        except FetchError as cut:
            # A connection that was reset, and not closed, has cut the body short.
            if cut.reason is not Reason.DISCONNECTED or self.stream.was_reset:
                raise

    async def _copy(self, length: float, write: Write) -> None:
        stream = self.stream
        while length:
            if not stream.buffer:
                await stream.fill(self._deadline)
            if self._room <= 0:
                raise FetchError(Reason.BODY_TOO_LARGE)
            size = int(min(length, len(stream.buffer), self._room))
            length, self._room = length - size, self._room - size
            write(stream.take(size))

    async def _line(self) -> bytes:
        while (end := self.stream.buffer.find(b"\n")) < 0:
            if len(self.stream.buffer) > MAX_HEAD_SIZE:
                raise FetchError(Reason.BAD_RESPONSE)
            await self.stream.fill(self._deadline)
        return self.stream.take(end + 1)
