"""Seeded responses, each made of one choice of status line, fields, coding, framing and ending."""

import gzip
import random
import sys
import zlib
from collections.abc import Callable
from typing import NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STARTS = {
    "plain": b"HTTP/1.1 200 OK",
    "no reason": b"HTTP/1.1 200",
    "HTTP/1.0": b"HTTP/1.0 200 OK",
    "error": b"HTTP/1.1 404 Nicht gef\xfcnden",
    "unknown status": b"HTTP/1.1 999 Denied",
    "continue": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" * 2 + b"HTTP/1.1 200 OK",
    "blank line first": b"\r\nHTTP/1.1 200 OK",
    "unasked part": b"HTTP/1.1 206 Partial Content\r\nContent-Range: bytes 0-9/9999999",
}
_FIELDS = {
    "plain": b"Server: a",
    "folded field": b"X-A: one\r\n two",
    "empty field": b"X-A:",
    "space before colon": b"X-A : b",
    "bytes in a name": b"\xe2\x80\x98x\xe2\x80\x99: 1",
    "bytes in a value": b"X-A: gr\xf6\xdfe\x01",
    "long field": b"X-A: " + b"x" * 70_000,
    "line without colon": b"just words",
    "closes": b"Connection: close",
}
_CODINGS: dict[str, tuple[bytes, Callable[[bytes], bytes]]] = {
    "plain": (b"", bytes),
    "identity": (b"identity", bytes),
    "gzip": (b"gzip", gzip.compress),
    "x-gzip": (b"X-GZIP", gzip.compress),
    "deflate": (b"deflate", zlib.compress),
    "bare deflate": (b"deflate", lambda body: zlib.compress(body, wbits=-15)),
    "brotli": (b"br", lambda body: brotli.compress(body, quality=1)),
    "zstd": (b"zstd", zstd.compress),
    "zstd frames": (b"zstd", lambda body: zstd.compress(body[:9]) + zstd.compress(body[9:])),
    "two codings": (b"deflate, gzip", lambda body: gzip.compress(zlib.compress(body))),
    "false coding": (b"gzip", bytes),
    "unknown coding": (b"utf-8", bytes),
}
_CHUNKED = {
    "chunks": (b"%x\r\n%s\r\n", b"0\r\n\r\n"),
    "padded sizes": (b"000%X \r\n%s\r\n", b"000\r\n\r\n"),
    "chunk extensions": (b'%x;a="b"\r\n%s\r\n', b"0;c\r\n\r\n"),
    "trailers": (b"%x\r\n%s\r\n", b"0\r\nX-Sum: 1\r\n\r\n"),
    "chunks with bare LF": (b"%x\n%s\n", b"0\n\n"),
}
_LENGTHS = {
    "plain": b"Content-Length: %d",
    "padded length": b"content-length:  00%d ",
    "signed length": b"Content-Length: +%d",
}
_FRAMINGS = [
    *_LENGTHS,
    *_CHUNKED,
    "length twice",
    "chunks and length",
    "gzip in chunks",
    "to close",
]
_ENDINGS = ["plain", "hangs up", "cut short", "stray bytes", "late stray bytes", "idle 408"]


class Case(NamedTuple):
    traits: frozenset[str]  # These are its choices, other than the plain ones.
    content: bytes
    pieces: list[bytes]  # The server sends these one by one.
    closes: bool  # Then it hangs up.
    late: bytes  # Or else it sends this in the place of its next answer, and hangs up.


def case(seed: int) -> Case:
    chance = random.Random(seed)

    def choose(names: list[str]) -> str:
        return "plain" if chance.random() < 0.35 else chance.choice(names)

    start, field, coding, framing, ending = (
        choose(list(names)) for names in (_STARTS, _FIELDS, _CODINGS, _FRAMINGS, _ENDINGS)
    )
    content = b"<p>" + chance.randbytes(chance.choice([20, 500, 40_000])).hex().encode()
    label, encode = _CODINGS[coding]
    fields, body = _framed(framing, encode(content), chance)
    lines = [
        _STARTS[start],
        _FIELDS[field],
        *fields,
        *([b"Content-Encoding: " + label] * bool(label)),
    ]
    head, traits = b"\r\n".join([*lines, b"", b""]), {start, field, coding, framing}
    if chance.random() < 0.1:
        head, traits = head.replace(b"\r\n", b"\n"), traits | {"bare LF"}
    ending = "plain" if framing == "to close" else ending
    body = body[: len(body) // 2] if ending == "cut short" else body
    message = head + body + (b"<!-- cached -->" if ending == "stray bytes" else b"")
    cuts = sorted(chance.sample(range(1, len(message)), chance.randint(0, 4)))
    pieces = [message[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    closes = ending in ("hangs up", "cut short") or framing == "to close" or field == "closes"
    late = {"late stray bytes": b"</html>", "idle 408": b"HTTP/1.1 408 Timeout\r\n\r\n"}
    return Case(
        frozenset({*traits, ending} - {"plain"}), content, pieces, closes, late.get(ending, b"")
    )


def _framed(framing: str, body: bytes, chance: random.Random) -> tuple[list[bytes], bytes]:
    if framing == "to close":
        return [], body
    if framing in _LENGTHS or framing == "length twice":
        field = _LENGTHS.get(framing, _LENGTHS["plain"]) % len(body)
        return [field] * (1 + (framing == "length twice")), body
    fields = [b"Transfer-Encoding: chunked"]
    if framing == "gzip in chunks":
        fields, body = [b"Transfer-Encoding: gzip, chunked"], gzip.compress(body)
    if framing == "chunks and length":
        fields.append(b"Content-Length: 7")
    (form, end), size = _CHUNKED.get(framing, _CHUNKED["chunks"]), chance.randint(16, 9000)
    chunks = (body[start : start + size] for start in range(0, len(body), size))
    return fields, b"".join(form % (len(chunk), chunk) for chunk in chunks) + end
