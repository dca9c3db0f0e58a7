"""The assets that a page, a style sheet or a script needs in order to be shown."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.model import Link
from webcrawl.documents.scripts import Loader, files_in, read_import_map

PREVIEW = "og:image"  # This picture is shown with a link to the page.

_SOURCES = {
    **dict.fromkeys(("img", "source"), ("src", "srcset", "data-src", "data-srcset")),
    **dict.fromkeys(("script", "embed", "track", "audio", "input"), ("src",)),
    **dict.fromkeys(("body", "table", "td"), ("background",)),
    **dict.fromkeys(("image", "use"), ("href", "xlink:href")),
    "video": ("src", "poster"),
    "object": ("data",),
    "link": ("href", "imagesrcset"),
}
_WITH_SOURCES = ", ".join(
    [*(tag for tag in _SOURCES if tag != "td"), "td[background]", "style", "[style*='(']"]
)
_RELS = {"stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload", "manifest"}
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+\s|\s[^,]*)?")  # It matches one URL of a srcset.
_STRING = r"""(?:"((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)')"""
# Comments and other strings are matched too, so that nothing is found in them.
_IN_CSS = re.compile(
    rf"""/\*.*?(?:\*/|\Z)
    | (?P<reference>url\(\s*|@import\s*|image-set\(\s*)?{_STRING}
    | url\(\s*((?:[^\s()\\]|\\.)++)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)


class Assets(NamedTuple):
    links: tuple[Link, ...] = ()
    loader: Loader | None = None  # The scripts among them are read with this.

    def plus(self, more: "Assets") -> "Assets":
        return Assets((*self.links, *more.links), self.loader or more.loader)


def add_from_scripts(tree: LexborHTMLParser, found: LinkCollector) -> Loader:
    """Add what a page's import maps and inline scripts name."""
    prefixes: dict[str, str] = {}
    loader = Loader(found.base, prefixes)
    for node in tree.css("script:not([src])"):
        kind = node.attrs.sget("type").strip().lower()
        if kind.startswith("importmap"):
            modules, more = read_import_map(node.text(), found.base)
            prefixes |= more
            add_all(modules, found)
        elif kind in ("", "module") or "script" in kind:
            add_all(files_in(node.text(), found.base, loader), found)
    return loader


def add_all(urls: Iterable[str | None], found: LinkCollector) -> None:
    for url in urls:
        found.add(url)


def add_from_page(tree: LexborHTMLParser, found: LinkCollector) -> None:
    for node in tree.css(_WITH_SOURCES):
        attributes, tag = node.attributes, node.tag or ""
        if css := node.text() if tag == "style" else attributes.get("style"):
            add_from_styles(css, found)
        if tag == "link" and _RELS.isdisjoint((attributes.get("rel") or "").lower().split()):
            continue
        add_all(addresses_in(tag, attributes), found)


def addresses_in(tag: str, attributes: Mapping[str, str | None]) -> Iterator[str]:
    for name in _SOURCES.get(tag, ()):
        if value := (attributes.get(name) or "").strip():
            hrefs = _CANDIDATE.findall(value) if name.endswith("srcset") else [value]
            yield from (href for href in hrefs if not href.startswith("#"))


def add_previews(tree: LexborHTMLParser, found: LinkCollector) -> None:
    for node in tree.css(f"meta[property='{PREVIEW}' i], meta[name='{PREVIEW}' i]"):
        found.add(node.attrs.sget("content").strip())


def add_from_styles(css: str, found: LinkCollector) -> None:
    for match in _IN_CSS.finditer(css):
        href = match[4] or (match["reference"] and (match[2] or match[3]))
        if href and not href.startswith("#"):
            found.add(_ESCAPE.sub(_unescaped, href))


def _unescaped(escape: re.Match[str]) -> str:
    code = int(escape[1], 16) if escape[1] else None
    return escape[2] if code is None else chr(code if 0 < code < 0xD800 else 0xFFFD)
