"""Sitemaps, their indexes and feeds. All are lists of URLs, and are recognised by content."""

import html
import re
from collections.abc import Iterator

from webcrawl.core.outcomes import Reason
from webcrawl.documents.charset import decode
from webcrawl.documents.model import Document, Listing
from webcrawl.fetch.coding import GZIP_MAGIC, unpack
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import try_resolve
from webcrawl.urls.session_ids import keys_among

# These are the protocol's own limits (sitemaps.org).
MAX_URLS = 50_000
MAX_SIZE = 50 * 1024 * 1024

_PEEK = 8192
_MAX_FIELD = 8192
_ROOT = re.compile(r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>]")
_FIRST_ELEMENT = re.compile(r"<!--.*?(?:-->|\Z)|(<[A-Za-z])", re.DOTALL)
_MARKUP = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)
    | <(?P<end>/)?(?P<prefix>[\w.-]++:)?(?P<name>[A-Za-z][\w.-]*+)(?P<attributes>[^<>]*+)>
    | (?P<text><?[^<]*+)""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\s(rel|href)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# Any other ampersand is taken literally. That mends the commonest mistake in sitemaps, and means
# that no declared entity is ever expanded.
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9A-Fa-f]{1,6});")
_ENTRIES = {"rss": ("item",), "RDF": ("item",), "feed": ("entry",)}  # an entry's tag, by the root's
_DATES = ("lastmod", "updated", "pubDate", "date", "published")


def read_sitemap(url: str, content: bytes, *, expected: bool) -> Document | None:
    """Return the document of a sitemap or a feed, or None if the content is neither.

    A plain list of URLs is a sitemap only where one is `expected`.
    """
    layers = ["gzip"] if content.startswith(GZIP_MAGIC) else []
    start = _text(unpack(content[: 4 * _PEEK], layers, _PEEK)[0][:_PEEK])
    root = _root(start)
    if root is None and not (expected and start.lstrip().startswith(("http://", "https://"))):
        return None
    content, flaw = unpack(content, layers, MAX_SIZE)
    if len(content) > MAX_SIZE:
        flaw = Reason.TOO_LARGE_TO_READ
    text = _text(content[:MAX_SIZE])
    if root and "<!ENTITY" in start[: root.start()]:
        flaw = Reason.XML_ENTITIES
    entries = _lines(text) if root is None else _entries(text, root)
    listings: dict[str, Listing] = {}
    for fields in entries:
        if listing := _listing(fields, url):
            if len(listings) == MAX_URLS and listing.url not in listings:
                flaw = Reason.TOO_MANY_LINKS
                break
            listings.setdefault(listing.url, listing)
    keys = keys_among(list(listings), url)
    by_key: dict[str, Listing] = {}
    for one in listings.values():
        one = one._replace(key=keys[one.url]) if one.url in keys else one
        by_key.setdefault(one.key, one)
    return Document(listings=tuple(by_key.values()), flaw=flaw)


def is_feed(content: bytes) -> bool:
    root = _root(_text(content[:_PEEK]))
    return root is not None and root[1] in _ENTRIES


def _text(content: bytes) -> str:
    return decode(content, None, markup=content.startswith(b"<?xml"))[0]


def _root(start: str) -> re.Match[str] | None:
    """Return the root element's tag, if it is a sitemap's. Nothing before it is parsed."""
    first = next((found for found in _FIRST_ELEMENT.finditer(start) if found[1]), None)
    return _ROOT.match(start, first.start()) if first else None


def _lines(text: str) -> Iterator[dict[str, str]]:
    for line in re.finditer(r"(?<![^\r\n])[ \t]*(https?://[^\r\n]+)", text):
        yield {"loc": line[1]}


def _entries(xml: str, root: re.Match[str]) -> Iterator[dict[str, str]]:
    """Yield each entry's fields, by their local names.

    An XML parser, even a recovering one, loses or garbles all that follows some mistakes. Here an
    entry ends where the next begins, and a field at the next tag, so a mistake costs one entry.
    """
    kinds = _ENTRIES.get(root[1], ("url", "sitemap"))
    fields: dict[str, str] = {}
    field = own_prefix = None  # `field` is the one that is being read.
    quoting = False  # An Atom entry's <source> describes another feed.
    for token in _MARKUP.finditer(xml, root.start()):
        end, prefix, name, attributes = token.group("end", "prefix", "name", "attributes")
        if name is None:
            if field and len(fields[field]) < _MAX_FIELD:
                fields[field] += token["cdata"] or _unescaped(token["text"] or "")
            continue
        if field and not (text := fields[field].strip()):
            del fields[field]
        elif field:
            fields[field] = text
        field, quoting = None, not end if name == "source" else quoting
        if name in kinds and (not fields or prefix == own_prefix):
            yield fields
            # Some sitemaps leave out <loc>, and put the URL in the entry itself.
            fields = {} if end else {"entry": name, "loc": ""}
            field, own_prefix, quoting = None if end else "loc", prefix, False
        elif (
            fields
            and not (end or quoting)
            and name not in fields
            and prefix in (own_prefix, None, "dc:")
        ):
            given = {key: one or other for key, one, other in _ATTRIBUTE.findall(attributes)}
            if name != "link" or not given:
                field, fields[name] = name, ""
            elif given.get("rel", "alternate") == "alternate" and given.get("href"):
                fields[name] = _unescaped(given["href"])
    if field:  # The file was cut off in the middle of this field.
        del fields[field]
    yield fields


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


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
