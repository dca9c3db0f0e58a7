"""A page's main content as Markdown. Its text stays text, and only web links stay links."""

import re
from typing import Any

from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.main_text import BREAK, main_part, remove
from webcrawl.urls.resolve import try_resolve

# Each text node is escaped separately, so anything may follow at its end.
_ACTIVE = re.compile(
    r"[\\`*]|<(?![\s=<])|\](?=[(\[:]|\Z)|!\Z|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;|#?\w*\Z)"
)
_OPENS_A_BLOCK = re.compile(r"^[ \t]*(?=[#>+=~|-])", re.MULTILINE)
# These mark what shows only once the pieces are joined: that a line begins, or that code meets
# code.
_MAY_OPEN, _EDGE = "\x01", "\x02"
_DOES_OPEN = re.compile(rf"^([ \t>:\d.-]*){_MAY_OPEN}", re.MULTILINE)
_MARKS = dict.fromkeys(map(ord, (_MAY_OPEN, _EDGE, BREAK)))
_WIDEST_SPAN = 100
_LANGUAGE = re.compile(r"(?:language|highlight|lang)-([\w+]+)")
_PERMALINKS = ("¶", "#", "§", "🔗")


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return _escaped(text)

    def convert_soup(self, soup: Any) -> str:
        for table in soup.find_all("table"):
            _square([row for row in table("tr") if row.find_parent("table") is table], soup)
        return str(super().convert_soup(soup))

    def convert_code(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if "_noformat" in parent_tags or not (code := " ".join(text.split())):
            return text
        ticks, room = _ticks(code, 1), " " * ("`" in code)
        before, after = " " * text[0].isspace(), " " * text[-1].isspace()
        return f"{before}{_EDGE}{ticks}{room}{code}{room}{ticks}{_EDGE}{after}"

    convert_kbd = convert_samp = convert_code

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        code = el.get_text().strip("\n")
        if "_inline" in parent_tags or not code:  # In a table's cell, a block must be one line.
            return _escaped(" ".join(code.split()))
        fence = _ticks(code, 3)
        return f"\n\n{fence}{el.get('data-language', '')}\n{code}\n{fence}\n\n"

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        cell = " ".join(re.sub(r"(?<!\\)\|", r"\|", text).split())
        return f" {cell}" + " |" * _span(el, "colspan")

    convert_th = convert_td


def as_text(text: str) -> str:
    return _joined(_escaped(text.translate(_MARKS)))


def _escaped(text: str) -> str:
    return _OPENS_A_BLOCK.sub(rf"\g<0>{_MAY_OPEN}", _ACTIVE.sub(r"\\\g<0>", text))


def _joined(markdown: str) -> str:
    return _DOES_OPEN.sub(r"\1\\", markdown).replace(2 * _EDGE, " ").translate(_MARKS)


def _ticks(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", code)), default=0))


def _span(cell: Any, name: str) -> int:
    span = cell.get(name, "")[:9]
    return min(int(span), _WIDEST_SPAN) or 1 if span.isdecimal() else 1


def _square(rows: list[Any], soup: Any) -> None:
    """Give each cell its column, and widen the first row, since Markdown drops cells beyond it."""
    covered: dict[int, int] = {}  # for each column, the first row that no cell above spans
    widths = []
    for number, row in enumerate(rows):
        column = 0
        for cell in row(("td", "th"), recursive=False):
            while covered.get(column, 0) > number:
                cell.insert_before(soup.new_tag("td"))
                column += 1
            columns = range(column, column := column + _span(cell, "colspan"))
            covered |= dict.fromkeys(columns, number + _span(cell, "rowspan"))
        widths.append(column)
    for _ in range(max(widths) - widths[0] if rows else 0):
        rows[0].append(soup.new_tag("th"))


def as_markdown(tree: LexborHTMLParser, base: str) -> str:
    """Return the main content as Markdown.

    The tree must have its blocks marked, and is modified.
    """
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
    return _joined(converter.convert((root.html or "").translate(_MARKS))).strip()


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
