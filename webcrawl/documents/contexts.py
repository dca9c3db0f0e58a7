"""The text around each link of an HTML page."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import BREAK, INVISIBLE, remove

_REACH = 80  # the characters taken on either side of a link
_MOST_PER_KEY = 3
# These noncharacters are set around each anchor, so that one pass over the text finds them all.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_ANCHOR = re.compile(f"{_OPEN}([0-9]{{1,9}}){_OPEN}[^{_OPEN}]*?{_CLOSE}")
_WORD = re.compile(r"[^\W\d_]{2}")


def link_contexts(tree: LexborHTMLParser, links: LinkCollector) -> dict[str, str]:
    """Return the text around the links to each key.

    That is the rest of the link's block, or else the next block, as in a list of definitions. The
    tree must have its blocks marked, and is modified.
    """
    if tree.body is None:
        return {}
    remove(tree.body.css(INVISIBLE))
    keys: list[str] = []
    for node in tree.body.css("a[href]"):
        if key := links.key_of(node.attrs.sget("href")):
            node.insert_before(f"{_OPEN}{len(keys)}{_OPEN}")
            node.insert_after(_CLOSE)
            keys.append(key)
    text = _ANCHOR.sub(rf"{_OPEN}\1{_OPEN}", tree.body.text())
    blocks = [" ".join(block.split()) for block in text.split(BREAK) if block.strip()]
    contexts: dict[str, list[str]] = defaultdict(list)
    for block, following in zip(blocks, [*blocks[1:], ""], strict=False):
        parts = block.split(_OPEN)  # Text and the numbers of links alternate.
        for before, number, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            context = f"{before[-_REACH:]} {after[:_REACH]}"
            if not _WORD.search(context) and _OPEN not in following:
                context = following[: 2 * _REACH]
            if number.isdecimal() and len(number) < 10 and int(number) < len(keys):
                contexts[keys[int(number)]].append(context)
    return {key: " ".join(found[:_MOST_PER_KEY]) for key, found in contexts.items()}
