"""What reading a response yields."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.documents.directives import Directives

HTML_TYPES = ("text/html", "application/xhtml+xml")


class Link(NamedTuple):
    url: str
    key: str
    text: str = ""
    nofollow: bool = False


def as_links(rows: Iterable[tuple[str, str, str, bool]]) -> tuple[Link, ...]:
    """Without running any Python for each, since a crawl has dozens for every page."""
    return tuple(map(partial(tuple.__new__, Link), rows))


class Listing(NamedTuple):
    """An entry of a sitemap or a feed."""

    url: str
    key: str
    is_sitemap: bool = False
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None


@dataclass(frozen=True)
class Document:
    media_type: str | None = None
    encoding: str | None = None
    language: str | None = None
    title: str = ""
    text: str = ""  # the main text, a line to a block
    links: tuple[Link, ...] = ()
    listings: tuple[Listing, ...] | None = None  # if it is a sitemap or a feed
    malformed_links: int = 0
    canonical: str | None = None  # the key that rel=canonical names
    directives: Directives = Directives.ALL
    markup: str | None = None  # the HTML that a converter or a browser made of it
    flaw: Reason | None = None  # why this is less than the response held

    # Plain tuples pass between processes several times as fast as named ones.
    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"links": list(map(tuple, self.links))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, links=as_links(state["links"]))
