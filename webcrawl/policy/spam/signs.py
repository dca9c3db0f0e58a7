"""The kinds of spam, and what is kept of a page in order to find them."""

import re
from enum import StrEnum
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import one_line
from webcrawl.documents.model import Link
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain

SPAM_WORDS = re.compile(
    r"\b(viagra|cialis|levitra|pharmacy|pills|casinos?|poker|slots|betting|payday|loans?|porn|xxx"
    r"|escorts?|replicas?|forex|cheap|discount|backlinks|seo services?|essay writing|weight loss"
    r"|(make|earn) money|buy now|work from home|bitcoin|whatsapp|recovery expert)\b",
    re.IGNORECASE,
)
# Share buttons and notices about browsers lead to these.
_PLATFORMS = frozenset(
    """facebook.com twitter.com x.com linkedin.com pinterest.com whatsapp.com wa.me reddit.com t.me
    tumblr.com xing.com instagram.com youtube.com bsky.app tiktok.com google.com apple.com opera.com
    microsoft.com mozilla.org blogger.com wordpress.com wordpress.org""".split()
)


class Kind(StrEnum):
    KEYWORD_STUFFING = "keyword_stuffing"
    HIDDEN_TEXT = "hidden_text"
    DOORWAY = "doorway"
    SCRAPED = "scraped"
    LINK_EXCHANGE = "link_exchange"
    LINK_FARM = "link_farm"
    COMMENT_SPAM = "comment_spam"
    CLOAKING = "cloaking"


class Sign(NamedTuple):
    kind: Kind
    evidence: str


class Inspection(NamedTuple):
    signs: list[Sign]  # the signs that the page shows by itself
    words: int = 0  # the number of words in its main text, outside links
    links: tuple[str, ...] = ()  # the keys that its main text links to
    comment_links: tuple[Link, ...] = ()  # the links in its comments to other sites


def site_of(url: str) -> str:
    """Return the registered domain. Hosts under it have one owner, and cannot spam each other."""
    return registered_domain(host_of(url))


def links_in(
    root: LexborNode, resolver: LinkCollector, selector: str = "a[href]"
) -> list[tuple[LexborNode, Link]]:
    found = ((node, resolver.key_of(node.attrs.sget("href"))) for node in root.css(selector))
    return [(node, Link(key, key, one_line(node.text()))) for node, key in found if key]


def names_of(node: LexborNode) -> str:
    return " ".join(node.attrs.sget(name) for name in ("id", "class", "role", "itemtype")).lower()


def quoted(text: str, length: int = 70) -> str:
    line = one_line(text[: 10 * length])
    return f'"{line[:length]}{"…" if len(line) > length else ""}"'


def leads_away(link: Link, url: str) -> bool:
    """Return whether a link on the page at `url` leads to another site that would gain by it."""
    return (site := site_of(link.key)) != site_of(url) and site not in _PLATFORMS
