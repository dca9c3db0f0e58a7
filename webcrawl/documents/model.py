"""What reading a response yields."""

from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.outcomes import Reason
from webcrawl.politeness.directives import Directives

HTML_TYPES = ("text/html", "application/xhtml+xml")


class Link(NamedTuple):
    url: str
    key: str
    text: str = ""
    nofollow: bool = False


class Listing(NamedTuple):
    """An entry of a sitemap or a feed."""

    url: str
    key: str
    is_sitemap: bool = False
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None


@dataclass(frozen=True, slots=True)
class Document:
    media_type: str | None = None
    encoding: str | None = None
    title: str = ""
    text: str = ""  # the main text, a line to a block
    links: tuple[Link, ...] = ()
    listings: tuple[Listing, ...] | None = None  # if it is a sitemap or a feed
    malformed_links: int = 0
    canonical: str | None = None  # the key that rel=canonical names
    directives: Directives = Directives.ALL
    flaw: Reason | None = None  # why this is less than the response held
