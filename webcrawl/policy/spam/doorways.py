"""Doorways: pages that are written for a query, and only lead somewhere else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.links import LinkCollector, refresh_target
from webcrawl.documents.words import words
from webcrawl.policy.spam.signs import Kind, Sign, quoted, site_of
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import target_of

_FEWEST_WORDS = 15
_FEWEST_PAGES = 5
_LONGEST_NOTICE = 100
_MENTIONS = 2  # A doorway names its keyword this often, unless it leads to another site.
_AT_ONCE = re.compile(r"\s*[01](\.[0-9]*)?\s*[;,]")
_GOES_TO = re.compile(
    r"""\s*(?:(?:window|document|top|self)\.)?location(?:\.href\s*=|\s*=|\.(?:replace|assign)\()"""
    r"""\s*["']([^"']+)"""
)
# A product may have a page for each of its colours.
_FOR_SALE = re.compile(r"to (cart|basket|bag)\b|in stock", re.IGNORECASE)
_SAYS_IT_MOVED = re.compile(
    r"\b(moved|redirect\w*|renamed|forwarded|relocated|taken to)\b", re.IGNORECASE
)


def sent_to(tree: LexborHTMLParser, resolver: LinkCollector) -> str | None:
    """Return the key that a browser is sent to before anyone can read the page."""
    metas = tree.css("meta[http-equiv=refresh i]:not(noscript *)")
    refreshes = (node.attrs.sget("content") for node in metas)
    hrefs = [refresh_target(content) for content in refreshes if _AT_ONCE.match(content)]
    hrefs += [found[1] for node in tree.css("script") if (found := _GOES_TO.match(node.text()))]
    return next(filter(None, map(resolver.key_of, filter(None, hrefs))), None)


def unread_text(text: str, target: str | None) -> Iterator[Sign]:
    count = len(words(text)) if target else 0
    if count >= _FEWEST_WORDS and not (count < _LONGEST_NOTICE and _SAYS_IT_MOVED.search(text)):
        evidence = f"its {count} words are for crawlers: a browser goes straight on to {target}"
        yield Sign(Kind.DOORWAY, evidence)


class _Page(NamedTuple):
    url: str
    title: str
    mentions: Counter[str]  # how often the text has each word of the title
    links: frozenset[str]


class Templates:
    """Groups of pages that differ only in the words of their titles, and lead to one place."""

    def __init__(self) -> None:
        self._pages: dict[int, list[_Page]] = defaultdict(list)

    def add(self, url: str, title: str, text: str, links: tuple[str, ...]) -> None:
        in_title, found = set(words(title)), words(text)
        own = in_title.union(words(unquote(target_of(url))))
        masked = ("" if word in own or word.isdigit() else word for word in found)
        frame = [word for word, _ in groupby(masked)]
        if links and len(frame) >= _FEWEST_WORDS and not _FOR_SALE.search(text):
            mentions = Counter(word for word in found if word in in_title and not word.isdigit())
            page = _Page(url, title, mentions, frozenset(links))
            self._pages[fingerprint(" ".join(frame))].append(page)

    def doorways(self) -> Iterator[tuple[str, Sign]]:
        for pages in (pages for pages in self._pages.values() if len(pages) >= _FEWEST_PAGES):
            targets = frozenset.intersection(*(page.links for page in pages))
            common = set(pages[0].mentions).intersection(*(page.mentions for page in pages))
            away = {target for target in targets if site_of(target) != site_of(pages[0].url)}
            least = 1 if away else _MENTIONS
            aimed = [
                page
                for page in pages
                if any(page.mentions[word] >= least for word in page.mentions.keys() - common)
            ]
            if targets and len(titles := sorted({page.title for page in aimed})) >= _FEWEST_PAGES:
                evidence = (
                    f"{len(aimed)} pages differ only in keywords, such as {quoted(titles[0])} "
                    f"and {quoted(titles[-1])}, and all lead to {min(away or targets)}"
                )
                yield from ((page.url, Sign(Kind.DOORWAY, evidence)) for page in aimed)
