"""Damaged responses through all the parsers of the wire, without a socket."""

import asyncio
import random
from contextlib import suppress

from benchmarks.wire.cases import case
from webcrawl.core.outcomes import Reason
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.connection import Connection, Limits
from webcrawl.fetch.cookies import cookie_header, updated
from webcrawl.fetch.messages import FetchError, Head
from webcrawl.fetch.stream import Stream
from webcrawl.policy.politeness.pacing import wait_asked_by
from webcrawl.policy.politeness.robots import parse_robots

LIMIT = 2**20
_URL = "http://www.a.test/b/c"
_WORDS = [
    *(b"\r\n", b"\n", b"\0", b":", b";", b",", b"-1", b"f" * 20, b"9" * 30, b"\xff", b" " * 300),
    b"\r\nSet-Cookie: a=b; Domain=.test; Max-Age=1e9; Expires=Mon, 99 Jan 99999 99:99:99 GMT",
    b"\r\nSet-Cookie: a=b; Domain=a.test; Path=/; HttpOnly; Port=x; Version=9",
    b"\r\nRetry-After: Fri, 31 Dec 9999 23:59:59 +9999",
    b"\r\nTransfer-Encoding: chunked, chunked, gzip",
    b"\r\nContent-Encoding: zstd, br, gzip, deflate",
    b"\r\nContent-Length: 5, 6",
    b"\nUser-agent: *\nDisallow: /*$*\nCrawl-delay: 1e999\nRequest-rate: 0/0",
]


class _Fed(Stream):
    """A stream that gets its next piece whenever it is read."""

    def __init__(self, pieces: list[bytes]) -> None:
        super().__init__()
        self._pieces, self.has_ended = iter(filter(None, pieces)), True

    async def fill(self, deadline: float) -> None:
        if (piece := next(self._pieces, None)) is None:
            raise FetchError(Reason.DISCONNECTED)
        self.buffer += piece

    def close(self) -> None:
        pass


async def framed(pieces: list[bytes]) -> tuple[Head, bytes, Reason | None]:
    """Return the head and the body in a response, and why that is not whole."""
    connection, body = Connection(_Fed(pieces), ""), bytearray()
    head = await connection.ask(b"", Limits(LIMIT, 60))
    cut_by = await connection.body(head, "GET", body.extend)
    return head, bytes(body), cut_by


async def parse_all(pieces: list[bytes]) -> int:
    """Return the size of the content. Nothing but a FetchError may be raised on the way."""
    with suppress(FetchError):
        head, body, _ = await framed(pieces)
        content = unpack(body, [*head.tokens("content-encoding"), *head.transfer_codings], LIMIT)[0]
        cookie_header(updated([], _URL, head.all("set-cookie")), _URL)
        wait_asked_by(head, 0.0)
        parse_robots(head.raw + content[:2000]).rules.allow(_URL)
        return len(content)
    return 0


def damaged(seed: int) -> list[bytes]:
    chance, message = random.Random(seed), bytearray(b"".join(case(seed).pieces))
    for _ in range(chance.randint(1, 6)):
        at = chance.randrange(min(len(message), chance.choice([60, 300, 10**6])) + 1)
        new = chance.choice([chance.choice(_WORDS), chance.randbytes(2), message[:at], b""])
        message[at : at + chance.choice([0, 0, 1, 9])] = new
    cut = chance.randrange(len(message) + 1)
    return [bytes(message[:cut]), bytes(message[cut:])]


def fuzz(seed: int) -> int:
    return asyncio.run(parse_all(damaged(seed)))
