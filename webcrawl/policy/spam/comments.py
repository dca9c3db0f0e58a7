"""Comment spam: links that visitors have left on other people's pages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import one_line
from webcrawl.documents.model import Link
from webcrawl.documents.words import words
from webcrawl.policy.spam.signs import (
    SPAM_WORDS,
    Kind,
    Sign,
    leads_away,
    links_in,
    names_of,
    quoted,
    site_of,
)

_MAY_LEAD_AWAY = 'a[href*="//"]:not(pre a, code a)'
_ANCESTORS = 5
_LONGEST = 3000  # More characters than this are a whole thread, or a page that allows comments.
_MANY_LINKS, _WORDS_PER_LINK = 5, 8
_PAGES_POSTED_TO = 3
_COMMENT = re.compile(r"comment(?!ary)|guestbook|\breply\b|kommentar")
_BYLINE = re.compile(r"author|meta|byline|user")


def comments_in(
    url: str, body: LexborNode, resolver: LinkCollector
) -> tuple[list[Sign], list[Link]]:
    """Return the first sign of spam in a page's comments, and their links to other sites."""
    by_comment: dict[LexborNode, list[Link]] = defaultdict(list)
    posted = []  # Each link gets its paragraph as its text.
    for node, link in links_in(body, resolver, _MAY_LEAD_AWAY):
        if leads_away(link, url) and (comment := _comment_around(node, link)):
            by_comment[comment].append(link)
            if len(by_comment[comment]) <= _MANY_LINKS and node.parent:
                posted.append(link._replace(text=one_line(node.parent.text()[:_LONGEST])))
    signs = []
    for comment, links in by_comment.items():
        if len(text := comment.text(separator=" ")) > _LONGEST:
            continue
        found = words(text)
        is_list = len(links) >= _MANY_LINKS and len(found) < _WORDS_PER_LINK * len(links)
        spam_words = set(SPAM_WORDS.findall(" ".join(found)))
        if is_list or len(spam_words) > 1 or any(SPAM_WORDS.search(link.text) for link in links):
            sites = ", ".join(sorted({site_of(link.key) for link in links})[:3])
            signs.append(Sign(Kind.COMMENT_SPAM, f"a comment advertises {sites}: {quoted(text)}"))
    return signs[:1], posted


def posted_widely(comment_links: Iterable[tuple[str, Link]]) -> Iterator[tuple[str, Sign]]:
    """Yield the pages whose comments hold a link and a paragraph that other pages' hold too."""
    places: dict[Link, set[str]] = defaultdict(set)
    for url, link in comment_links:
        places[link].add(url)
    for link, urls in places.items():
        if len(urls) >= _PAGES_POSTED_TO and link.text:
            evidence = f"comments on {len(urls)} pages link to {link.url} with {quoted(link.text)}"
            yield from ((url, Sign(Kind.COMMENT_SPAM, evidence)) for url in urls)


def _comment_around(anchor: LexborNode, link: Link) -> LexborNode | None:
    """Return the comment that holds a link, if there is one.

    A link in a byline does not count, since a regular's name links to their own site every time.
    """
    node = anchor.parent
    for _ in range(_ANCESTORS):
        if node is None or node.tag in ("body", "main", "form"):
            break
        names = names_of(node)
        if _BYLINE.search(names) and not SPAM_WORDS.search(link.text) and node.tag != "li":
            return None
        if _COMMENT.search(names):
            return node
        node = node.parent
    return anchor.parent if "ugc" in anchor.attrs.sget("rel").split() else None
