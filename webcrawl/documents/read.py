"""Reading a response. The functions are pure, so that they can run in another process."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from webcrawl.core import media_types
from webcrawl.core.outcomes import Reason
from webcrawl.documents import assets, media
from webcrawl.documents.charset import decode
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.converters.registry import convert, converter_for
from webcrawl.documents.html import as_html, base_of, extract_html, parse, read_html
from webcrawl.documents.language import language_in
from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import lines
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.documents.scripts import Loader, files_in
from webcrawl.documents.sitemaps import read_sitemap
from webcrawl.fetch.messages import Head

MAX_TEXT_SIZE = 16 * 1024 * 1024
AS_RENDERED = Head.parse(b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n")

_LONGEST_TITLE = 200  # A title that is taken from a first line is cut to this length.
_WRITTEN_URL = re.compile(r"""https?://[^\s<>"'`|\\^]{1,2000}""")


def read(
    url: str,
    head: Head,
    content: bytes,
    *,
    expects_sitemap: bool = False,
    converters: Mapping[str, str] | None = None,
    selectors: Selectors | None = None,
    extract_only: bool = False,
    keeps_routes: bool = False,
) -> Document:
    """Return the document in `content`, which is the body without its Content-Encoding.

    With `extract_only`, HTML gives no links, and nothing by which pages are compared.
    """
    plugins = converters or {}
    is_claimed = head.media_type in plugins
    media_type = head.media_type if is_claimed else media.media_type(head.media_type, content)
    document = read_sitemap(url, content, expected=expects_sitemap)
    if document is None and (converter := converter_for(media_type, plugins)):
        document = _read_converted(url, *convert(converter, content))
    of_html = partial(
        extract_html if extract_only else read_html,
        selectors=selectors or Selectors(),
        keeps_routes=keeps_routes,
    )
    document = document or _read_text(url, head, content, media_type, of_html)
    if "refresh" in head.fields or "link" in head.fields:
        links = LinkCollector(url, url)
        canonical = links.add_from_headers(head)
        found = tuple(dict.fromkeys([*document.links, *links.found()]))
        document = replace(document, links=found, canonical=document.canonical or canonical)
    language = language_in(document.language or head.get("content-language"), document.main_text)
    return replace(document, media_type=media_type, language=language)


def reparse(url: str, head: Head, content: bytes) -> tuple[LexborHTMLParser, LinkCollector]:
    """Return an HTML page's whole tree, and a collector that resolves its links."""
    text, encoding = decode(content[:MAX_TEXT_SIZE], head.get("content-type"), markup=True)
    tree, _ = parse(as_html(text) if head.media_type == "application/xhtml+xml" else text)
    return tree, LinkCollector(url, base_of(url, tree.css("base")), encoding)


def assets_in(
    url: str, head: Head, content: bytes, media_type: str | None, loader: Loader | None = None
) -> assets.Assets:
    """Return what a response needs. `loader` is that of the page which has led to a script."""
    if media_type in HTML_TYPES:
        tree, found = reparse(url, head, content)
        assets.add_from_page(tree, found)
        assets.add_previews(tree, found)
        loader = assets.add_from_scripts(tree, found)
    elif media_type == media_types.CSS or media_type in media_types.SCRIPTS:
        found = LinkCollector(url, url)
        source = decode(content[:MAX_TEXT_SIZE], head.get("content-type"), markup=False)[0]
        if media_type == media_types.CSS:
            assets.add_from_styles(source, found)
        else:
            assets.add_all(files_in(source, url, loader or Loader(url, {})), found)
    else:
        return assets.Assets()
    return assets.Assets(found.found(), loader)


def _read_text(
    url: str, head: Head, content: bytes, media_type: str | None, of_html: Callable[..., Document]
) -> Document:
    markup = media_type in HTML_TYPES
    if not (markup or media.is_prose(media_type)):
        return Document()
    text, encoding = decode(content[:MAX_TEXT_SIZE], head.get("content-type"), markup=markup)
    if markup:
        document = of_html(text if media_type == "text/html" else as_html(text), url, encoding)
    else:
        document = _completed(url, Document(encoding=encoding, text=lines(text)))
    if len(content) > MAX_TEXT_SIZE:
        return replace(document, flaw=Reason.TOO_LARGE_TO_READ)
    return document


def _read_converted(url: str, markup: str, flaw: Reason | None) -> Document:
    # This keeps any of it from being taken for a site's template.
    markup = f"<main>{markup}".encode(errors="replace").decode()
    document = read_html(markup, url, "utf-8")
    flaw = flaw or document.flaw
    return _completed(url, replace(document, flaw=flaw, markup=markup, encoding=None))


def _completed(url: str, document: Document) -> Document:
    """Add the URLs that are written in the text, and the first line if there is no title."""
    links, known = LinkCollector(url, url), {link.key for link in document.links}
    for written in _WRITTEN_URL.finditer(document.text):
        links.add(_trimmed(written[0]))
    found = (*document.links, *(link for link in links.found() if link.key not in known))
    title = document.title or document.text.partition("\n")[0].strip("#= ")[:_LONGEST_TITLE]
    flaw = document.flaw or (Reason.TOO_MANY_LINKS if links.is_full else None)
    return replace(document, title=title, links=found, flaw=flaw)


def _trimmed(url: str) -> str:
    """Return the URL without the punctuation of the sentence around it."""
    url = url.partition("](")[0].rstrip(".,;:!?*_")
    while url.endswith((")", "]")) and url.count(url[-1]) > url.count("(["[url[-1] == "]"]):
        url = url[:-1].rstrip(".,;:!?")
    return url
