"""A page's headline and its media, which tell it from others with the same text."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webcrawl.documents.main_text import one_line

CACHE_BUSTER = re.compile(r"(?<=\.gif|\.png|\.jpg|\.svg)\?.*|(?<==)(\d\.\d+|\d{9,}|\w{16,})")

_MOST = 100
_OF_INTEREST = "h1, h2, h3, img, video, audio, source, embed, object, [style*='url(']"
_SOURCES = ("data-src", "data-original", "data-srcset", "src", "srcset", "data", "poster")
_LOCATION = re.compile(r"^((https?:)?//[^/]*)?[./]*")  # It differs between copies of one page.
_IN_STYLE = re.compile(r"url\(([^)]*)")
_PIXEL = ("0", "1", "0px", "1px")


def highlights(main: LexborNode) -> tuple[list[str], list[str]]:
    """Return the headlines of a page's main part, and the addresses of its pictures and media.

    The first lower heading counts as a headline too, since an `h1` may be the site's name.
    """
    nodes = main.css(_OF_INTEREST)
    tops = [node for node in nodes if node.tag == "h1"][:_MOST]
    lower = islice((node for node in nodes if node.tag in ("h2", "h3")), 1)
    headlines = [one_line(node.text()) for node in (*tops, *lower)]
    return headlines, list(sources(node for node in nodes if node.tag not in ("h1", "h2", "h3")))


def sources(nodes: Iterable[LexborNode]) -> Iterator[str]:
    for node in islice(nodes, _MOST):
        attributes = node.attributes
        styled = _IN_STYLE.search(attributes.get("style") or "")
        source = next(filter(None, map(attributes.get, _SOURCES)), styled and styled[1])
        if source and attributes.get("width") not in _PIXEL:
            yield CACHE_BUSTER.sub("", _LOCATION.sub("", source))
