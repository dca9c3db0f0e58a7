"""Decoding a text file that the user names. A web page is decoded in documents/charset.py."""

from pathlib import Path

from webcrawl.core.errors import UserError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode_file(data: bytes) -> str:
    """Return a file's text, without its byte order mark. Raise ValueError if it is not text."""
    import chardet  # It is slow to import, and many crawls name no file.

    data = data.rstrip(b"\x1a")  # DOS programs end a file with Ctrl-Z.
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return data.decode(found["encoding"], "replace")


def read_user_file(path: Path) -> str:
    try:
        return decode_file(path.expanduser().read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
