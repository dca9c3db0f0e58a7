"""Telling a page that scripts have yet to build from one that is whole."""

import re

from selectolax.lexbor import LexborHTMLParser

_FEW_WORDS, _SOME_WORDS = 20, 200
_SCRIPT_TYPES = re.compile(r"|module|.*(java|ecma)script.*")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #content, app-root, [ng-app], main"
_PLEA = re.compile(r"(?i)(enable|requires?|needs?|turn on)\W+(\w+\W+){0,3}javascript")


def is_shell(tree: LexborHTMLParser, text: str) -> bool:
    """`text` is its main text."""
    words = max(len(text.split()), len(text) // 8)  # some scripts have no spaces
    kinds = (node.attrs.sget("type").strip().lower() for node in tree.css("script"))
    if words >= _SOME_WORDS or not any(map(_SCRIPT_TYPES.fullmatch, kinds)):
        return False
    is_vacant = any(len(node.text().split()) < 3 for node in tree.css(_MOUNT_POINTS))
    pleads = any(_PLEA.search(node.text()[:1000]) for node in tree.css("noscript"))
    return words < _FEW_WORDS or is_vacant or pleads


def is_spoilt(rendered: str, source: str) -> bool:
    """Whether scripts have built nothing, or put a complaint in the place of the source's text."""
    return not rendered or len(rendered) < len(source) / 2
