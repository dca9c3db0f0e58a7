"""Telling a page that scripts have yet to build from one that is whole."""

import re

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.model import Document

_FEW_WORDS, _SOME_WORDS = 20, 200
_SCRIPT = re.compile(rb"<script", re.IGNORECASE)
_SCRIPT_TYPES = re.compile(r"|module|.*(java|ecma)script.*")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #content, app-root, [ng-app], main"
_ASKS_FOR_SCRIPTS = re.compile(r"(?i)(enable|requires?|needs?|turn on)\W+(\w+\W+){0,3}javascript")


def is_shell(tree: LexborHTMLParser, text: str) -> bool:
    """Return whether scripts have yet to build a page, whose main text is `text`."""
    words = _words(text)
    kinds = (node.attrs.sget("type").strip().lower() for node in tree.css("script"))
    if words >= _SOME_WORDS or not any(map(_SCRIPT_TYPES.fullmatch, kinds)):
        return False
    return words < _FEW_WORDS or _waits_for_scripts(tree)


def may_be_empty_shell(content: bytes, text: str) -> bool:
    """Return whether `is_empty_shell` is worth the cost of a tree."""
    return _words(text[:1000]) < _FEW_WORDS and _SCRIPT.search(content) is not None


def is_empty_shell(tree: LexborHTMLParser, document: Document) -> bool:
    """Return whether a page is surely a shell. A short list of links with a script is none."""
    is_bare = _words(document.text) < _FEW_WORDS and is_shell(tree, document.text)
    return is_bare and (_waits_for_scripts(tree) or not (document.links or tree.css("img, form")))


def _waits_for_scripts(tree: LexborHTMLParser) -> bool:
    is_empty = any(len(node.text().split()) < 3 for node in tree.css(_MOUNT_POINTS))
    notices = (node.text()[:1000] for node in tree.css("noscript"))
    return is_empty or any(map(_ASKS_FOR_SCRIPTS.search, notices))


def _words(text: str) -> int:
    return max(len(text.split()), len(text) // 8)  # Some languages use no spaces.


def is_spoilt(rendered: str, source: str) -> bool:
    """Return whether scripts built nothing, or replaced the source's text with an error."""
    return not rendered or len(rendered) < len(source) / 2
