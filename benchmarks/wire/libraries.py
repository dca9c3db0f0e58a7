"""What h11, llhttp and libcurl make of the cases that curl and we both fetch, and how fast."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from benchmarks.ground import cache
from benchmarks.wire.cases import Case, case
from benchmarks.wire.fuzz import framed

_USUAL = (
    b"".join([b"HTTP/1.1 200 OK\r\n", *(b"X-Field-%d: some value\r\n" % n for n in range(12))])
    + b"Content-Length: 20000\r\n\r\n"
    + b"x" * 20_000
)


def _by_h11(pieces: list[bytes]) -> bool:
    import h11

    connection = h11.Connection(h11.CLIENT, max_incomplete_event_size=2**18)
    connection.send(h11.Request(method="GET", target="/", headers=[("Host", "a")]))
    with suppress(h11.ProtocolError):
        for piece in [*pieces, b""]:
            connection.receive_data(piece)
            while (event := connection.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.EndOfMessage):
                    return True
    return False


def _by_llhttp(pieces: list[bytes]) -> bool:
    import httptools

    class Protocol:
        has_head = is_complete = False

        def on_header(self, name: bytes, value: bytes) -> None:
            fields[name.lower()] = value

        def on_body(self, piece: bytes) -> None:
            self.has_head = True

        def on_message_complete(self) -> None:
            self.is_complete = self.is_complete or self.has_head

    fields: dict[bytes, bytes] = {}
    parser = httptools.HttpResponseParser(protocol := Protocol())
    leniencies = "headers chunked_length keep_alive transfer_encoding version data_after_close"
    leniencies += " optional_lf_after_cr optional_cr_before_lf optional_crlf_after_chunk"
    leniencies += " spaces_after_chunk_size"
    parser.set_dangerous_leniencies(**{f"lenient_{name}": True for name in leniencies.split()})
    with suppress(httptools.HttpParserError):
        for piece in pieces:
            parser.feed_data(piece)
        is_framed = fields.keys() & {b"content-length", b"transfer-encoding"}
        return protocol.is_complete or not is_framed
    return protocol.is_complete


def _by_libcurl(url: str) -> bool:
    import pycurl

    transfer = pycurl.Curl()
    options = {"URL": url, "NOPROXY": "*", "WRITEFUNCTION": len, "TRANSFER_ENCODING": 1}
    for name, value in options.items():
        transfer.setopt(getattr(pycurl, name), value)
    with suppress(pycurl.error):
        transfer.perform()
        return True
    return False


def _microseconds(parse: Callable[[], object]) -> str:
    started = time.process_time()
    for _ in range(2000):
        parse()
    return f"{(time.process_time() - started) * 500:.0f}"


def rows(origin: str, seeds: list[int]) -> Iterator[tuple[object, ...]]:
    """Yield each parser, the cases that it refuses, and its time for an ordinary response."""
    cache.pip_install("wire", "h11==0.16.0", "httptools==0.9.0", "pycurl==7.49.1")
    sys.path += map(str, cache.programs("wire").glob("lib/*/site-packages"))
    cases: list[Case] = [case(seed) for seed in seeds]
    for name, parse in (("h11", _by_h11), ("llhttp, lenient", _by_llhttp)):
        refused = sum(not parse(one.pieces) for one in cases)
        yield name, refused, _microseconds(lambda parse=parse: parse([_USUAL]))
    yield "libcurl", sum(not _by_libcurl(f"{origin}/{seed}") for seed in seeds), ""

    async def ours() -> str:
        started = time.process_time()
        for _ in range(2000):
            await framed([_USUAL])
        return f"{(time.process_time() - started) * 500:.0f}"

    yield (
        "ours",
        sum(asyncio.run(framed(one.pieces))[2] is not None for one in cases),
        asyncio.run(ours()),
    )
