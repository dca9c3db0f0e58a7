"""What the audit needs of a page's HTML, from one parse and one pass over its elements."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webcrawl.documents.assets import addresses_in
from webcrawl.documents.directives import Directives, from_headers, from_meta
from webcrawl.documents.links import refresh_target
from webcrawl.documents.main_text import one_line
from webcrawl.documents.read import reparse
from webcrawl.fetch.messages import Head
from webcrawl.results.reports.fragments import fragment_in

_OF_INTEREST = """meta, link[href], h1, img, script[type*='ld+json' i], iframe[src], form[action],
    a[href*='#'], area[href*='#'], a[href^='ht' i], a[href^='file:' i],
    a[href^='c:' i], a[href^='d:' i]"""
_MEANT_AS_WEB = re.compile(r"\s*ht{1,3}p{0,2}s?[:;/]", re.IGNORECASE)
# These are a file on the author's own disk, and a scheme that was written twice.
_NO_WEB_ADDRESS = re.compile(r"\s*(file:|[a-z]:[/\\]|https?://https?:?//)", re.IGNORECASE)
_IS_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


class Markup:
    def __init__(self, url: str, head: Head, content: bytes) -> None:
        self.head, self.size = head, len(content)
        self.tree, self.links = reparse(url, head, content)
        self._found: dict[str | None, list[LexborNode]] = defaultdict(list)
        for node in {node.mem_id: node for node in self.tree.css(_OF_INTEREST)}.values():
            self._found[node.tag].append(node)
        self.meta: dict[str, list[str]] = defaultdict(list)  # These go by name, in lower case.
        for given in (node.attributes for node in self._found["meta"]):
            name = given.get("name") or given.get("property") or given.get("http-equiv") or ""
            self.meta[name.strip().lower()].append(one_line(given.get("content") or ""))
        self.canonicals: set[str] = set()
        self.translations: list[tuple[str, str]] = []  # Each has its code and its key.
        for given in (node.attributes for node in self._found["link"]):
            self._add_link(given)

    def _add_link(self, given: dict[str, str | None]) -> None:
        rels = (given.get("rel") or "").lower().split()
        is_page = "html" in (given.get("type") or "html")
        is_translation = "alternate" in rels and "hreflang" in given and is_page
        is_wanted = is_translation or "canonical" in rels
        if not (key := is_wanted and self.links.key_of(given["href"] or "")):
            return
        if is_translation:
            self.translations.append(((given["hreflang"] or "").strip(), key))
        else:
            self.canonicals.add(key)

    @property
    def description(self) -> str:
        return next(filter(None, self.meta["description"]), "")

    @property
    def language(self) -> str:
        root = self.tree.root
        return (root.attrs.get("lang") or root.attrs.get("xml:lang") or "").lower() if root else ""

    @property
    def says_noindex(self) -> bool:
        said = [from_meta("robots", value) for value in self.meta["robots"]]
        said.append(from_headers(self.head.all("x-robots-tag")))
        return any(Directives.NOINDEX in directives for directives in said)

    @property
    def forwards_to(self) -> str | None:
        targets = filter(None, map(refresh_target, self.meta["refresh"]))
        return next(filter(None, map(self.links.url_of, targets)), None)

    @property
    def upgrades_requests(self) -> bool:
        name = "content-security-policy"
        return "upgrade-insecure-requests" in " ".join([*self.meta[name], *self.head.all(name)])

    def main_headings(self) -> int:
        """Return how many h1 elements have something to show."""
        shown = (h1 for h1 in self._found["h1"] if h1.text().strip() or h1.css_first("img, svg"))
        return sum("hidden" not in h1.attrs for h1 in shown)

    def structured_data(self) -> Iterator[str]:
        return (node.text().replace("\f", "") for node in self._found["script"])

    def images_without_alt(self) -> Iterator[str]:
        """Yield the address of each image that needs a description, and has none."""
        for given in (node.attributes for node in self._found["img"]):
            is_described = not given.keys().isdisjoint(("alt", "aria-label", "aria-labelledby"))
            is_unseen = (
                given.get("role") in ("presentation", "none")
                or given.get("aria-hidden") == "true"
                or given.get("width") in ("0", "1")
                or _IS_HIDDEN.search(given.get("style") or "")
            )
            if not (is_described or is_unseen):
                yield (given.get("data-src") or given.get("src") or "").strip()

    def texts_of_images(self) -> dict[str | None, str]:
        """Return the alt text for the key of each image, in each of its sizes."""
        return {
            self.links.key_of(href): one_line(node.attrs.get("alt") or "")
            for node in self.tree.css("img, picture > source")
            for href in addresses_in("img", node.attributes)
        }

    def frames_and_forms(self) -> Iterator[str]:
        yield from (node.attrs.sget("src") for node in self._found["iframe"])
        yield from (node.attrs.sget("action") for node in self._found["form"])

    def anchors(self) -> set[str]:
        """Return the fragments that lead to a place in this page."""
        names = {node.attrs.sget("id") for node in self.tree.css("[id]")}
        names |= {node.attrs.sget("name") for node in self.tree.css("a[name]")}
        names |= {unquote(name) for name in names if "%" in name}
        # Forges put this before the ids in their users' Markdown, and a script takes it off.
        return names | {name.removeprefix("user-content-") for name in names}

    def fragment_links(self) -> Iterator[tuple[str, str, LexborNode]]:
        """Yield the address without its fragment, the fragment and the element of each."""
        for node in (*self._found["a"], *self._found["area"]):
            href = node.attrs.sget("href").strip()
            if "#" in href and (fragment := fragment_in(href)):
                yield href.partition("#")[0], fragment, node

    def malformed_addresses(self) -> Iterator[tuple[str, str]]:
        """Yield each address of a link or an image that leads nowhere on the web, and its text."""
        for node in (*self._found["a"], *self._found["img"]):
            address = node.attrs.sget("href" if node.tag == "a" else "src")
            is_meant = _MEANT_AS_WEB.match(address) and ":" in address[:7]
            if _NO_WEB_ADDRESS.match(address) or (is_meant and not self.links.key_of(address)):
                yield address, text_of(node) or one_line(node.attrs.sget("alt"))

    def code_files(self) -> set[str | None]:
        """Return the keys of its scripts and style sheets."""
        nodes = self.tree.css("script[src], link[rel~=stylesheet i][href]")
        return {
            self.links.key_of(node.attrs.sget("src") or node.attrs.sget("href")) for node in nodes
        }


def text_of(link: LexborNode) -> str:
    return one_line(link.text())[:300]
