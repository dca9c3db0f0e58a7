"""Gathering the links of one document."""

import re
from functools import lru_cache

from webcrawl.documents.cues import is_worded
from webcrawl.documents.model import Link, as_links
from webcrawl.fetch.messages import Head
from webcrawl.urls.canonical import canonical_key, is_plainly_canonical
from webcrawl.urls.resolve import origin_of, resolve
from webcrawl.urls.routes import route_in, without_route
from webcrawl.urls.session_ids import keys_among

MAX_LINKS = 50_000
MAX_LINK_BYTES = 16 * 1024 * 1024  # A long base makes every link long.
PAGE_RELS = frozenset({"next", "prev", "previous", "alternate", "canonical"})

_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
_SAME_IN_ANY_FILE = re.compile(r"(?i:https?://|(?!http))[\w./]")
# Resolving such a path only puts the base before it. No segment is empty or begins with a dot.
_PLAIN_PATH = re.compile(r"/?+(?:[\w~-][\w.~-]*+/?+)++", re.ASCII)
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_REL = re.compile(r"""rel\s*=\s*("[^"]*"|[\w-]+)""", re.IGNORECASE)
_ONWARD = re.compile(r"\b(next|prev|previous|older|newer)\b|[«»←→]", re.IGNORECASE)
_MAX_CACHED_HREF = 500


class LinkCollector:
    """The links of a document: one for each target, anchor text and rel, and none to itself."""

    def __init__(
        self, url: str, base: str, encoding: str = "utf-8", *, keeps_routes: bool = False
    ) -> None:
        self._keeps_routes = keeps_routes
        self.malformed = 0
        self.is_full = False
        self._bytes = 0
        self._url = url
        self.base = base = without_route(base)
        self._folder = base[: base.partition("?")[0].rindex("/") + 1]
        self._encoding = encoding
        self._links: dict[tuple[str, str, str, bool, str], None] = {}
        self._targets: dict[str, tuple[str, str]] = {}  # by href
        self._is_plain = is_plainly_canonical(self._folder)
        self._origin = origin_of(base)
        self._cues: dict[str, str] = {}  # by key

    def add(self, href: str | None, text: str = "", nofollow: bool = False, cue: str = "") -> None:
        self._bytes += len(self.base)
        if len(self._links) >= MAX_LINKS or self._bytes > MAX_LINK_BYTES:
            self.is_full = True
            return
        try:
            target = self._target(href) if href and self._leaves_page(href) else None
        except ValueError:
            self.malformed += 1
            return
        if target and target[0] != self._url:
            self._links[*target, text, nofollow, cue] = None
            if cue:
                self._cues.setdefault(target[1], cue)

    def add_from_headers(self, head: Head) -> str | None:
        """Add the links in Refresh and Link headers, and return the canonical URL's key, if any."""
        canonical = None
        for refresh in head.all("refresh"):
            self.add(refresh_target(refresh))
        for href, parameters in _LINK_HEADER.findall(",".join(head.all("link"))):
            rel = _REL.search(parameters)
            rels = set(rel[1].strip('"').lower().split()) if rel else set()
            if rels & (PAGE_RELS - {"alternate"}):  # An alternate here mostly leads to an API.
                self.add(href)
            canonical = self.key_of(href) if "canonical" in rels else canonical
        return canonical

    def key_of(self, href: str) -> str | None:
        return self._try(href)[1]

    def url_of(self, href: str) -> str | None:
        return self._try(href)[0] if href and self._leaves_page(href) else None

    def _try(self, href: str) -> tuple[str, str] | tuple[None, None]:
        try:
            return self._target(href) or (None, None)
        except ValueError:
            return None, None

    def found(self) -> tuple[Link, ...]:
        """Return the links. One without words takes the cue of another to the same target."""
        links, cues = as_links(self._links), self._cues
        if cues:
            links = tuple(
                link._replace(cue=cues[link.key])
                if link.key in cues and not (link.cue or is_worded(link.text))
                else link
                for link in links
            )
        urls = [link.url for link in links]
        onward = {link.url for link in links if "id=" in link.url and _ONWARD.search(link.text)}
        if keys := keys_among(urls, self._url, onward):
            links = tuple(link._replace(key=keys.get(link.url, link.key)) for link in links)
        return links

    def _leaves_page(self, href: str) -> bool:
        return href[0] != "#" or (self._keeps_routes and href[1:2] in ("/", "!"))

    def _target(self, href: str) -> tuple[str, str] | None:
        # A page names many targets twice, and its Markdown asks for them again.
        if (target := self._targets.get(href)) is None:
            target = self._without_fragment(href)
            if target and len(self.base) < _MAX_CACHED_HREF:
                self._targets[href] = target
        if self._keeps_routes and target and (route := route_in(href)):
            return target[0] + route, canonical_key(target[0] + route)
        return target

    def _without_fragment(self, href: str) -> tuple[str, str] | None:
        head, mark, _ = href.partition("#")
        if self._is_plain and _PLAIN_PATH.fullmatch(head):
            url = (self._origin if head[0] == "/" else self._folder) + head
            return url, url
        # The pages of a folder share most of their links, so they share the work too.
        if len(head) + len(self.base) > _MAX_CACHED_HREF:
            return _resolved.__wrapped__(href, self.base, self._encoding)
        base = self._folder if _SAME_IN_ANY_FILE.match(head) else self.base
        return _resolved(head + mark if head.endswith(" ") else head, base, self._encoding)


@lru_cache(maxsize=16384)
def _resolved(href: str, base: str, encoding: str) -> tuple[str, str] | None:
    url = resolve(href, base, encoding)
    return (url, canonical_key(url)) if url else None


def refresh_target(content: str) -> str | None:
    """Return the address in a refresh (HTML, "shared declarative refresh steps")."""
    if not (found := _REFRESH.match(content)):
        return None
    target = found[1]
    return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target
