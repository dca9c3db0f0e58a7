"""Reading a response: a pure function, so that it can run in another process."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.charset import decode
from webcrawl.documents.html import as_html, base_of, parse, read_html
from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import lines
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.documents.sitemaps import read_sitemap
from webcrawl.network.messages import Head
from webcrawl.outcomes import Reason

MAX_TEXT_SIZE = 16 * 1024 * 1024

_UNKNOWN_TYPES = (None, "unknown/unknown", "application/unknown")
# MIME Sniffing Standard, 7.1, with any tag in place of its short list.
_LOOKS_LIKE_HTML = re.compile(
    rb"(\xef\xbb\xbf)?\s*<(!doctype html|!--|[a-z]+\d?[\s>])", re.IGNORECASE
)
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")


def read(url: str, head: Head, content: bytes, *, expects_sitemap: bool = False) -> Document:
    """`content` is the body without its Content-Encoding."""
    media_type = _media_type(head, content)
    document = read_sitemap(url, content, expected=expects_sitemap)
    if document is None:
        document = _read_text(url, head, content, media_type)
    if "refresh" in head.fields or "link" in head.fields:
        links = LinkCollector(url, url)
        canonical = links.add_from_headers(head)
        found = tuple(dict.fromkeys([*document.links, *links.found()]))
        document = replace(document, links=found, canonical=document.canonical or canonical)
    language = document.language or head.get("content-language")
    return replace(document, media_type=media_type, language=language)


def reparse(url: str, head: Head, content: bytes) -> tuple[LexborHTMLParser, LinkCollector]:
    """An HTML page's whole tree, for a closer look, and what resolves its links."""
    text, encoding = decode(content[:MAX_TEXT_SIZE], head.get("content-type"), markup=True)
    tree, _ = parse(as_html(text) if head.media_type == "application/xhtml+xml" else text)
    return tree, LinkCollector(url, base_of(url, tree.css("base")), encoding)


def _read_text(url: str, head: Head, content: bytes, media_type: str | None) -> Document:
    markup = media_type in HTML_TYPES
    if not markup and media_type != "text/plain":
        return Document()
    text, encoding = decode(content[:MAX_TEXT_SIZE], head.get("content-type"), markup=markup)
    if markup:
        document = read_html(text if media_type == "text/html" else as_html(text), url, encoding)
    else:
        document = Document(encoding=encoding, text=lines(text))
    if len(content) > MAX_TEXT_SIZE:
        return replace(document, flaw=Reason.TOO_LARGE_TO_READ)
    return document


def _media_type(head: Head, content: bytes) -> str | None:
    if head.media_type not in _UNKNOWN_TYPES:
        return head.media_type
    if _LOOKS_LIKE_HTML.match(content[:1024]):
        return "text/html"
    if content.startswith(b"%PDF-"):
        return "application/pdf"
    return "application/octet-stream" if _BINARY.search(content[:1024]) else "text/plain"
