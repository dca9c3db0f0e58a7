"""A page's main content as Markdown. Its text stays text, and only web links stay links."""

import re
from typing import Any

from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.main_text import BREAK, main_part, remove
from webcrawl.urls.resolve import try_resolve

_ACTIVE = re.compile(r"[\\`*]|<(?=[^\s=<-])|\](?=[(\[:])|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_OPENS_A_BLOCK = re.compile(r"^([ \t]*)([#>+=~|-])", re.MULTILINE)
_LANGUAGE = re.compile(r"(?:language|highlight|lang)-([\w+]+)")
_PERMALINKS = ("¶", "#", "§", "🔗")


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return as_text(text)

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        code = el.get_text().strip("\n")
        if "_inline" in parent_tags or not code:  # in a table's cell, a block must be a line
            return as_text(" ".join(code.split()))
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        return f"\n\n{fence}{el.get('data-language', '')}\n{code}\n{fence}\n\n"

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        cell = " ".join(re.sub(r"(?<!\\)\|", r"\|", text).split())
        span = el.get("colspan", "")
        return f" {cell}" + " |" * (min(int(span), 100) or 1 if span.isdecimal() else 1)

    convert_th = convert_td


def as_text(text: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", text))


def as_markdown(tree: LexborHTMLParser, base: str) -> str:
    """The tree must have its blocks marked, and is spoilt."""
    if tree.body is None:
        return ""
    for block in tree.body.css("pre"):
        block.attrs["data-language"] = _language(block)
    root = main_part(tree.body, flatten=False)[0]
    remove([node for node in root.css("a") if node.text().strip() in _PERMALINKS])
    remove(root.css("video, audio"))
    for tag, name in (("a", "href"), ("img", "src")):
        for node in root.css(tag):
            _make_safe(node, name, base)
    converter = _Converter(
        heading_style="atx", bullets="-", table_infer_header=True, autolinks=False
    )
    markdown = converter.convert((root.html or "").replace(BREAK, ""))
    return str(re.sub(r"\n{3,}", "\n\n", markdown).strip())


def _language(block: LexborNode) -> str:
    parent = block.parent
    around = (block, block.css_first("code"), parent, parent and parent.parent)
    found = _LANGUAGE.search(" ".join(node.attrs.sget("class") for node in around if node))
    return found[1] if found and found[1] not in ("default", "none") else ""


def _make_safe(node: LexborNode, name: str, base: str) -> None:
    href = node.attrs.sget(name)
    url = href and not href.startswith("#") and try_resolve(href, base)
    if not url:
        node.unwrap(delete_empty=True)
        return
    fragment = re.sub(r"[^\w.:-]", "", href.partition("#")[2])
    escaped = re.sub(r"[()\\ <>]", lambda found: f"%{ord(found[0]):02X}", url)
    node.attrs[name] = f"{escaped}#{fragment}" if fragment else escaped
    node.attrs["title"] = ""
    node.attrs["alt"] = as_text(" ".join(re.sub(r"[\[\]]", "", node.attrs.sget("alt")).split()))
