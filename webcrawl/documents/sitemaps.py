"""Sitemaps, their indexes, and feeds: lists of URLs, recognised by their content."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from webcrawl.documents.charset import decode
from webcrawl.documents.coding import GZIP_MAGIC, unpack
from webcrawl.documents.model import Document, Listing
from webcrawl.outcomes import Reason
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import try_resolve

# The protocol's own limits (sitemaps.org).
MAX_URLS = 50_000
MAX_SIZE = 50 * 1024 * 1024

_PEEK = 8192
_PIECE = 64 * 1024
_MAX_FIELD = 8192
_ROOT = re.compile(r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>]")
_FIRST_ELEMENT = re.compile(r"<!--.*?(?:-->|\Z)|(<[A-Za-z])", re.DOTALL)
# Any ampersand but XML's own five and a character's number is taken literally. That mends the
# commonest mistake in sitemaps, and means that no entity is ever expanded.
_CDATA_OR_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9A-Fa-f]+);)", re.DOTALL
)
_ENTRIES = ("url", "sitemap", "item", "entry")
_DATES = ("lastmod", "updated", "pubDate", "date", "published")


def read_sitemap(url: str, content: bytes, *, expected: bool) -> Document | None:
    """None if it is none. A plain list of URLs is a sitemap only where one is `expected`."""
    layers = ["gzip"] if content.startswith(GZIP_MAGIC) else []
    start = _text(unpack(content[: 4 * _PEEK], layers, _PEEK)[0][:_PEEK])
    root = _root(start)
    if root is None and not (expected and start.lstrip().startswith(("http://", "https://"))):
        return None
    content, flaw = unpack(content, layers, MAX_SIZE)
    if len(content) > MAX_SIZE:
        flaw = Reason.TOO_LARGE_TO_READ
    text = _text(content[:MAX_SIZE])
    if root is not None and "<!ENTITY" in start[:root]:
        flaw = Reason.XML_ENTITIES
    entries = _lines(text) if root is None else _elements(text[root:])
    listings: dict[str, Listing] = {}
    for fields in entries:
        if listing := _listing(fields, url):
            if len(listings) == MAX_URLS and listing.key not in listings:
                flaw = Reason.TOO_MANY_LINKS
                break
            listings.setdefault(listing.key, listing)
    return Document(listings=tuple(listings.values()), flaw=flaw)


def _text(content: bytes) -> str:
    return decode(content, None, markup=content.startswith(b"<?xml"))[0]


def _root(start: str) -> int | None:
    """Where the root element starts, if it is a sitemap's. What comes before is never parsed."""
    first = next((found for found in _FIRST_ELEMENT.finditer(start) if found[1]), None)
    return first.start() if first and _ROOT.match(start, first.start()) else None


def _lines(text: str) -> Iterator[dict[str, str]]:
    for line in re.finditer(r"(?<![^\r\n])[ \t]*(https?://[^\r\n]+)", text):
        yield {"loc": line[1]}


def _elements(xml: str) -> Iterator[dict[str, str]]:
    """Entries as they are parsed, a piece of the file at a time, with no tree."""
    xml = _CDATA_OR_AMPERSAND.sub(lambda found: found[1] or "&amp;", xml)
    target = _Entries()
    parser = etree.XMLParser(target=target, recover=True, resolve_entities=False, no_network=True)
    for start in range(0, len(xml), _PIECE):
        parser.feed(xml[start : start + _PIECE].encode("utf-8", "replace"))
        yield from target.finished
        target.finished.clear()


class _Entries:
    """A parser target that gathers each entry's own children, by their local names."""

    def __init__(self) -> None:
        self.finished: list[dict[str, str]] = []
        self._fields: dict[str, str] | None = None
        self._depth = 0  # below the entry
        self._text = ""

    def start(self, tag: str, attributes: Any) -> None:
        name = _local(tag)
        if self._fields is None:
            if name in _ENTRIES:
                self._fields, self._depth = {"entry": name}, 0
        else:
            self._depth += 1
            is_link = name == "link" and attributes.get("rel", "alternate") == "alternate"
            if is_link and self._depth == 1 and attributes.get("href"):
                self._fields.setdefault("link", attributes["href"])
        self._text = ""

    def data(self, text: str) -> None:
        if len(self._text) < _MAX_FIELD:
            self._text += text

    def end(self, tag: str) -> None:
        if self._fields is None:
            return
        text, self._text = self._text.strip(), ""
        if text and self._depth <= 1:  # some leave out <loc>, and put the URL in the entry itself
            self._fields.setdefault(_local(tag) if self._depth else "loc", text)
        if self._depth == 0:
            self.finished.append(self._fields)
            self._fields = None
        self._depth -= 1

    def close(self) -> None:
        """lxml asks for this method."""


def _local(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def _listing(fields: dict[str, str], base: str) -> Listing | None:
    href = fields.get("loc") or fields.get("link") or fields.get("guid") or ""
    is_address = len(href) < _MAX_FIELD and href.lower().startswith(("http", "/"))
    url = try_resolve(href, base) if is_address else None
    if url is None:
        return None
    priority = fields.get("priority", "")
    return Listing(
        url,
        canonical_key(url),
        fields.get("entry") == "sitemap",
        next((fields[name][:64] for name in _DATES if name in fields), None),
        fields.get("changefreq", "")[:16].lower() or None,
        float(priority) if re.fullmatch(r"0?\.[0-9]{1,9}|0|1(\.0*)?", priority) else None,
    )
