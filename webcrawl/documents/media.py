"""The media type of a response. Where the content shows the type, it overrides the label."""

import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from zipfile import BadZipFile, ZipFile

from webcrawl.core.media_types import BINARY, DOCX, PDF, PPTX, RTF, XLS, XLSX, XML
from webcrawl.documents.model import HTML_TYPES

UNTOLD = (None, BINARY, "binary/octet-stream", "unknown/unknown", "application/unknown")

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_SIGNATURES = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(%PDF-)|\{\\rtf)")
_FOLDERS = {"word": DOCX, "ppt": PPTX, "xl": XLSX}
_DOCUMENTS = (PDF, RTF, "text/rtf", XLS, DOCX, PPTX, XLSX, "application/msword")
# This follows the MIME Sniffing Standard, 7.1, but takes any tag and not only its short list.
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!doctype html|!--|[a-z]+\d?[\s>])", re.IGNORECASE)
_HTML_ROOT = re.compile(rb"[^<]*(<[?!][^<]*)*<html[\s>]", re.IGNORECASE)
_UNPRINTABLE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_PROSE = re.compile(r"text/(plain|csv|tab-separated-values|x-(rst|asciidoc))")


def media_type(label: str | None, content: bytes) -> str | None:
    start = content[:1024]
    if label is None and start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        start = start.decode("utf-16", "replace").encode()
    if signed := _SIGNATURES.match(start):
        return PDF if signed[1] else RTF
    if start.startswith((_ZIP, _COMPOUND)):
        return _packaged(content) or (BINARY if label in (None, *HTML_TYPES) else label)
    if is_xml(label) and _HTML_ROOT.match(start):
        return "application/xhtml+xml"
    if label not in (*UNTOLD, *_DOCUMENTS):
        return label
    if markup := _MARKUP.match(start):  # It may be an error page, or a table that is called .xls.
        return XML if markup[2] == b"?xml" and not _HTML_ROOT.match(start) else "text/html"
    is_text = bool(start) and not _UNPRINTABLE.search(start)
    if is_text and label in (*UNTOLD, XLS):  # Servers also give Excel's type to CSV.
        return "text/plain"
    return label or (BINARY if start else "text/plain")


def may_be_slow(label: str | None, body: bytes) -> bool:
    """Return, after a quick look, whether a response is likely to need a converter."""
    is_signed = body.startswith((_ZIP, _COMPOUND)) or _SIGNATURES.match(body[:64])
    return bool(is_signed) or label in _DOCUMENTS


def is_xml(label: str | None) -> bool:
    is_marked = label in (XML, "text/xml") or (label or "").endswith("+xml")
    return is_marked and label not in (*HTML_TYPES, "image/svg+xml")


def is_prose(label: str | None) -> bool:
    return bool(_PROSE.fullmatch(label or ""))


def is_encrypted_package(content: bytes) -> bool:
    return content.startswith(_COMPOUND) and _stream("EncryptedPackage") in content


def _packaged(content: bytes) -> str | None:
    if content.startswith(_COMPOUND):
        is_workbook = _stream("Workbook") in content or _stream("Book") in content
        is_other = _stream("WordDocument") in content or _stream("PowerPoint Document") in content
        return XLS if is_workbook and not is_other else None
    try:
        names = ZipFile(io.BytesIO(content)).namelist()
    except (BadZipFile, ValueError, NotImplementedError):
        return None
    folders = (name.partition("/")[0] for name in names) if "[Content_Types].xml" in names else ()
    return next((_FOLDERS[folder] for folder in folders if folder in _FOLDERS), None)


def _stream(name: str) -> bytes:
    """Return a stream's name as a compound file's directory spells it."""
    return f"{name}\0".encode("utf-16-le")
