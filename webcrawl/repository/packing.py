"""How the long values in the catalogue are packed."""

from isal import isal_zlib

from webcrawl.core.compression import zstd

_LONGEST_PLAIN = 2000  # This is in characters. Packing a shorter text would save little.
_LEVEL = 5


def pack_markup(markup: str | None) -> bytes | None:
    return None if markup is None else isal_zlib.compress(markup.encode(errors="replace"), 1)


def pack_text(text: str | None) -> str | bytes | None:
    if text is None or len(text) <= _LONGEST_PLAIN:
        return text
    return zstd.compress(text.encode(errors="replace"), _LEVEL)


def unpack_text(stored: str | bytes | None) -> str | None:
    return zstd.decompress(stored).decode() if isinstance(stored, bytes) else stored


def pack_markdown(markdown: str | None, text: str | None) -> bytes | None:
    """Pack a page's Markdown against its text, so that what the two share is stored once."""
    if markdown is None:
        return None
    return zstd.compress(markdown.encode(errors="replace"), _LEVEL, zstd_dict=_as_prefix(text))


def unpack_markdown(stored: bytes | None, text: str | None) -> str | None:
    return None if stored is None else zstd.decompress(stored, _as_prefix(text)).decode()


def _as_prefix(text: str | None) -> tuple[zstd.ZstdDict, int]:
    content = (text or "").encode(errors="replace").ljust(8)  # zstd takes no shorter one.
    return zstd.ZstdDict(content, is_raw=True).as_prefix
