"""Undoing Content-Encoding (RFC 9110, 8.4), keeping what a browser would keep."""

import zlib
from collections.abc import Iterator, Sequence

import brotli

from webcrawl.core.compression import zstd
from webcrawl.core.outcomes import Reason

ACCEPT_ENCODING = "gzip, deflate, br"
GZIP_MAGIC = b"\x1f\x8b"

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_LAYERS = 5
_INPUT_STEP = 4096  # Damage loses at most this many bytes of the input before it.
_OUTPUT_STEP = 1024 * 1024


def unpack(body: bytes, codings: Sequence[str], limit: int) -> tuple[bytes, Reason | None]:
    """Return at most `limit` bytes of the content, and the reason if that is not all of it."""
    flaw = None
    for coding in reversed(codings[-_MAX_LAYERS:]):
        if coding in _DECODERS:
            body, layer_flaw = _undo(coding, body, limit)
            flaw = flaw or layer_flaw
    return body, flaw


def is_known_coding(coding: str) -> bool:
    return coding in _DECODERS


def _undo(coding: str, body: bytes, limit: int) -> tuple[bytes, Reason | None]:
    content = bytearray()
    try:
        for piece in _DECODERS[coding](body):
            content += piece
            if len(content) > limit:
                return bytes(memoryview(content)[:limit]), Reason.TOO_LARGE_TO_READ
    except (zlib.error, brotli.error, zstd.ZstdError, EOFError):
        if content or body.startswith((GZIP_MAGIC, _ZSTD_MAGIC)):
            return bytes(content), Reason.BAD_COMPRESSION
        return body, None  # It was never compressed, whatever its label says.
    return bytes(content), None


def _inflate(body: bytes) -> Iterator[bytes]:
    """Decompress gzip, zlib or a bare deflate stream. Servers send each under either name."""
    wrapped = body.startswith(GZIP_MAGIC) or (
        len(body) > 1 and body[0] & 0x8F == 8 and int.from_bytes(body[:2]) % 31 == 0
    )
    position = 0
    while True:
        stream = zlib.decompressobj(zlib.MAX_WBITS + 32 if wrapped else -zlib.MAX_WBITS)
        while not stream.eof:
            if position >= len(body):
                raise EOFError
            piece = body[position : position + _INPUT_STEP]
            position += len(piece)
            yield stream.decompress(piece)  # Deflate expands about a thousandfold at most.
        position -= len(stream.unused_data)
        if not body.startswith(GZIP_MAGIC, position):  # Anything but another member is ignored.
            return


def _gunzip(body: bytes) -> Iterator[bytes]:
    """Decompress gzip or zlib, but not a bare deflate stream, which plain text can pass for."""
    if not body.startswith((GZIP_MAGIC, b"\x78")):
        raise EOFError
    return _inflate(body)


def _unbrotli(body: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    for start in range(0, len(body), _INPUT_STEP):
        piece = body[start : start + _INPUT_STEP]
        while output := stream.process(piece, output_buffer_limit=_OUTPUT_STEP):
            piece = b""
            yield output
        if stream.is_finished():
            return
    raise EOFError


def _unzstd(body: bytes) -> Iterator[bytes]:
    stream = zstd.ZstdDecompressor()
    for start in range(0, len(body), _INPUT_STEP):
        piece = body[start : start + _INPUT_STEP]
        while piece or not (stream.needs_input or stream.eof):
            stream = zstd.ZstdDecompressor() if stream.eof else stream  # Another frame follows.
            yield stream.decompress(piece, _OUTPUT_STEP)
            piece = stream.unused_data if stream.eof else b""
    if not stream.eof:
        raise EOFError


_DECODERS = {
    "zstd": _unzstd,
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
    "br": _unbrotli,
}
