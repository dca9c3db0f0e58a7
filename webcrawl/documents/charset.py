"""Decoding a page by the HTML standard's encoding sniffing (13.2.3), and then by detection."""

import codecs
import re

import webencodings
from selectolax.lexbor import LexborHTMLParser

DEFAULT = "cp1252"

_BOMS = {"\ufeff".encode(codec): codec for codec in ("utf-8", "utf-16-le", "utf-16-be")}
_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.IGNORECASE)
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.:-]+)""")
_MENTION = re.compile(rb"""charset\s{0,9}=[\s"']{0,9}([\w-]+)""", re.IGNORECASE)
# A browser first scans this many bytes, without regard to scripts and other raw text. It starts
# again if its parser meets a declaration later.
_PRESCAN = 1024
_RAW_TEXT_TAG = re.compile(rb"<(script|style|title|textarea|xmp|iframe|plaintext|no)", re.I)
_SAMPLE = 64 * 1024
# The Encoding Standard's decoders are these supersets of Python's codecs of the same name.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "big5hkscs"}
_DETECTABLE = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859_2", "koi8_r", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)


def decode(body: bytes, content_type: str | None, *, markup: bool) -> tuple[str, str]:
    """Return the text, and the name of the Python codec that decoded it."""
    for bom, codec in _BOMS.items():
        if body.startswith(bom):
            return body[len(bom) :].decode(codec, "replace"), codec
    codec = _from_content_type(content_type) or (markup and declared(body)) or _detect(body)
    return body.decode(codec, "replace"), codec


def declared(markup: bytes) -> str | None:
    """Return the codec that a meta element or an XML declaration names."""
    prescanned = _RAW_TEXT_TAG.sub(b"<x", markup[:_PRESCAN])
    for window in (prescanned, markup[:_SAMPLE]):
        if b"charset" not in window.lower():
            continue
        for meta in LexborHTMLParser(window.decode("latin-1")).tags("meta"):
            codec = _codec(meta.attrs.get("charset"))
            if not codec and meta.attrs.sget("http-equiv").lower() == "content-type":
                codec = _from_content_type(meta.attrs.get("content"))
            if codec:
                return _readable_as_ascii(codec)
    xml = _XML_DECLARATION.match(markup)
    return _readable_as_ascii(_codec(xml[1].decode())) if xml else None


def _readable_as_ascii(codec: str | None) -> str | None:
    """Replace UTF-16 with UTF-8, since a declaration that was read as ASCII is not in UTF-16."""
    return "utf-8" if codec and codec.startswith("utf-16") else codec


def _from_content_type(content_type: str | None) -> str | None:
    found = _CHARSET.search(content_type or "")
    return _codec(found[1] or found[2] or found[3]) if found else None


def _codec(label: str | None) -> str | None:
    encoding = webencodings.lookup(label) if label and label.isascii() else None
    if encoding is None or encoding.name == "replacement":
        return None
    if encoding.name == "x-user-defined":
        return DEFAULT
    name: str = encoding.codec_info.name
    return _SUPERSETS.get(name, name)


def _detect(body: bytes) -> str:
    if body.isascii() and b"\x1b$B" in body:
        return "iso2022_jp"
    if _reads_as("utf-8", body):
        return "utf-8"
    # A botched declaration is better evidence than the statistics of a short text.
    mention = _MENTION.search(body, 0, _SAMPLE)
    hinted = _readable_as_ascii(_codec(mention[1].decode())) if mention else None
    if hinted and _reads_as(hinted, body):
        return hinted
    return _guess(body)


def _reads_as(codec: str, body: bytes) -> bool:
    """Return whether the body is valid in `codec`.

    A character that the end of the body cuts off is accepted, unless it is the only evidence.
    """
    try:
        text = codecs.getincrementaldecoder(codec)().decode(body)
    except UnicodeError:
        return False
    return body.isascii() or not text.isascii()


def _guess(body: bytes) -> str:
    import chardet  # It is slow to import, and is seldom needed.

    runs = re.split(rb"[<>\r\n]", body[: 16 * _SAMPLE])
    sample = b"\n".join(run for run in runs if not run.isascii())[:_SAMPLE]
    best = chardet.detect(sample, include_encodings=_DETECTABLE, compat_names=False)["encoding"]
    return best or DEFAULT
