"""Telling from a page's source how likely its scripts are to add to it."""

import re
from enum import StrEnum
from typing import NamedTuple

import xxhash
from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.labels import promises_more
from webcrawl.documents.model import Document
from webcrawl.documents.placeholders import ASKS_FOR_SCRIPTS, loading_line
from webcrawl.urls.routes import has_route

_FEW_WORDS, _SOME_WORDS = 20, 200
_SCRIPT = re.compile(rb"<script", re.IGNORECASE)
_SCRIPT_TYPES = re.compile(r"|module|.*(java|ecma)script.*")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #content, app-root, [ng-app], main"
_BUTTONS = "button, [role=button], a:not([href]), a[href='#']"
_CALLS = re.compile(
    r"fetch\(|XMLHttpRequest|\.ajax|IntersectionObserver|scroll|attachShadow|innerHTML|import\b"
    r"|pushState|hashchange"
)


class Need(StrEnum):
    SURE = "sure"  # It is empty, or says that it is loading.
    LIKELY = "likely"  # It is short, or has a sign such as a "load more" button.
    POSSIBLE = "possible"  # It merely has scripts.


class Scripting(NamedTuple):
    need: Need
    kind: str  # The pages that have this kind run the same scripts.


def scripting_of(tree: LexborHTMLParser, document: Document) -> Scripting | None:
    """Return what a page's scripts promise, or None if it has none."""
    if not (scripts := _scripts(tree)):
        return None
    is_short = _words(document.text) < _SOME_WORDS
    is_loading = loading_line(document.text) is not None
    if is_short and (is_loading or _waits_for_scripts(tree)):
        return Scripting(Need.SURE, "")
    signs = (
        is_loading,
        _words(document.text) < _FEW_WORDS,
        any(has_route(link.url) for link in document.links),
        any(promises_more(node.text()) for node in tree.css(_BUTTONS)[:200]),
    )
    names = {re.sub(r"\d+|\?.*", "", script.attrs.sget("src")) for script in scripts}
    calls = {call for script in scripts for call in _CALLS.findall(script.text())}
    parts = repr((signs, sorted(name.rpartition("/")[2] for name in names), sorted(calls)))
    need = Need.LIKELY if any(signs) else Need.POSSIBLE
    return Scripting(need, xxhash.xxh32_hexdigest(parts.encode()))


def may_be_empty_shell(content: bytes, text: str) -> bool:
    """Return whether `is_empty_shell` is worth the cost of a tree."""
    return _words(text[:1000]) < _FEW_WORDS and _SCRIPT.search(content) is not None


def is_empty_shell(tree: LexborHTMLParser, document: Document) -> bool:
    """Return whether a page is surely a shell. A short list of links with a script is none."""
    if _words(document.text) >= _FEW_WORDS or not _scripts(tree):
        return False
    is_waiting = _waits_for_scripts(tree) or loading_line(document.text) is not None
    return is_waiting or not (document.links or tree.css("img, form"))


def _scripts(tree: LexborHTMLParser) -> list[LexborNode]:
    nodes = tree.css("script")
    return [one for one in nodes if _SCRIPT_TYPES.fullmatch(one.attrs.sget("type").strip().lower())]


def _waits_for_scripts(tree: LexborHTMLParser) -> bool:
    is_empty = any(len(node.text().split()) < 3 for node in tree.css(_MOUNT_POINTS))
    notices = (node.text()[:1000] for node in tree.css("noscript"))
    return is_empty or any(map(ASKS_FOR_SCRIPTS.search, notices))


def _words(text: str) -> int:
    return max(len(text.split()), len(text) // 8)  # Some languages use no spaces.
