"""The document that reading a response yields, and its parts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.documents.directives import Directives
from webcrawl.documents.figures import figures_in

HTML_TYPES = ("text/html", "application/xhtml+xml")


class Link(NamedTuple):
    url: str
    key: str
    text: str = ""
    nofollow: bool = False
    cue: str = ""  # what its label and attributes say about whether it acts: see cues.py


def as_links(rows: Iterable[tuple[str, str, str, bool, str]]) -> tuple[Link, ...]:
    """Make links without running Python code for each, since every page has dozens."""
    return tuple(map(partial(tuple.__new__, Link), rows))


class Listing(NamedTuple):
    """An entry of a sitemap or a feed."""

    url: str
    key: str
    is_sitemap: bool = False
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None


class Content(NamedTuple):
    """What a reader came for. The text has a line for each block, and code keeps its own lines."""

    text: str
    markdown: str


@dataclass(frozen=True)
class Document:
    media_type: str | None = None
    encoding: str | None = None
    language: str | None = None
    title: str = ""
    # Pages and their versions are compared by this text. It comes from fixed rules that keep what
    # is in doubt, so a better choice of `content` neither merges pages nor makes one seem changed.
    text: str = ""
    content: Content | None = None  # Plain text has none.
    headline: str | None = None
    description: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    headlines: tuple[str, ...] = ()
    media: tuple[str, ...] = ()  # the addresses of its main pictures and players, without a host
    links: tuple[Link, ...] = ()
    listings: tuple[Listing, ...] | None = None  # the entries of a sitemap or a feed
    malformed_links: int = 0
    canonical: str | None = None  # the key that rel=canonical names
    directives: Directives = Directives.ALL
    markup: str | None = None  # the HTML that a converter or a browser made of it
    is_login_wall: bool = False  # It says little more than "log in".
    flaw: Reason | None = None  # why the document holds less than the response did

    @property
    def main_text(self) -> str:
        """The text that is stored, exported and searched."""
        return self.content.text if self.content else self.text

    @cached_property
    def figures(self) -> tuple[str, ...]:
        return tuple(figures_in(self.text))

    # Plain tuples pass between processes several times as fast as named ones.
    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "figures"}
        return state | {"links": list(map(tuple, self.links))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, links=as_links(state["links"]))
