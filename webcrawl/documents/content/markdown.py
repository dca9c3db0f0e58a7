"""The chosen blocks as Markdown, in the headings, lists, quotes and tables that hold them."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from webcrawl.documents.content.blocks import HEADINGS, Block, Element
from webcrawl.documents.content.inline import Resolver, code_span, line_of, ticks_for

_WIDEST_SPAN = 100
_MOST_CELLS = 200_000
_BLOCKS_IN_A_CELL = 8  # A cell with more is a part of the page's layout.
_LANGUAGE = re.compile(
    r"(?:language|highlight-source|highlight|lang|sourceCode|code|file)[- ]([\w+]+)|brush: ?(\w+)"
)
_NO_LANGUAGES = frozenset(
    "default none text plain plaintext highlight block code rouge inner view notranslate".split()
)
_LINE_START = re.compile(r"\n(?=.)")
_ITEM = re.compile(r"(-|\d+\.) ")


@dataclass
class Writer:
    resolve: Resolver
    footnotes: Mapping[int, str]
    shown: Container[Element]  # Only these hold anything that is kept.

    def markdown_of(self, element: Element) -> str:
        return "\n\n".join(self._paragraphs(element))

    def _paragraphs(self, element: Element) -> list[str]:
        if element.parent and element not in self.shown:
            return []
        tag = element.tag
        if self.footnotes and (label := self.footnotes.get(element.node.mem_id)):
            return _indented(f"[^{label}]: ", "\n\n".join(self._contents(element)), 4)
        if tag in HEADINGS:
            line = self._flat(element)
            return [f"{'#' * int(tag[1])} {line}"] if line else []
        if tag in ("ul", "ol", "menu"):
            return self._list(element)
        if tag == "table" and is_data(element):
            return self._table(element)
        paragraphs = self._contents(element)
        if tag == "blockquote" and paragraphs:
            lines = "\n\n".join(paragraphs).split("\n")
            return ["\n".join(f"> {line}" if line else ">" for line in lines)]
        return paragraphs

    def _contents(self, element: Element) -> list[str]:
        paragraphs: list[str] = []
        is_after_line = False
        for item in element.items:
            if isinstance(item, Element):
                paragraphs += self._paragraphs(item)
            elif item.is_kept and item.is_code:
                fence = ticks_for(item.text, 3)
                paragraphs.append(f"{fence}{_language(element.node)}\n{item.text}\n{fence}")
            elif item.is_kept and (line := line_of(item, self.resolve)):
                if item.follows_break and is_after_line:
                    paragraphs[-1] += f"  \n{line}"
                else:
                    paragraphs.append(line)
                is_after_line = True
                continue
            is_after_line = False
        return paragraphs

    def _flat(self, element: Element) -> str:
        """Return all that an element holds on one line, as a heading or a cell needs it."""
        lines = []
        for block in blocks_in(element):
            if block.is_kept and block.is_code:
                lines.append(code_span(" ".join(block.text.split())))
            elif block.is_kept:
                lines.append(line_of(block, self.resolve))
        return " ".join(filter(None, lines))

    def _list(self, element: Element) -> list[str]:
        start = element.node.attrs.sget("start")[:9]
        number, items, is_tight = int(start) if start.isdecimal() else 1, list[str](), True
        for item in element.items:
            own = (
                item
                if isinstance(item, Element)
                else Element("li", element.node, None, 0, 0, 0, [item])
            )
            if not (paragraphs := self._paragraphs(own)):
                continue
            if self.footnotes and own.node.mem_id in self.footnotes:
                items, is_tight = items + paragraphs, False
            elif own.tag in ("ul", "ol") and items:  # It belongs to the item before it.
                items += _indented(
                    " " * len(f"{number - 1}. " if element.tag == "ol" else "- "), paragraphs[0]
                )
            else:
                is_simple = all(map(_ITEM.match, paragraphs[1:]))
                marker = f"{number}. " if element.tag == "ol" else "- "
                items += _indented(marker, ("\n" if is_simple else "\n\n").join(paragraphs))
                number, is_tight = number + 1, is_tight and is_simple
        return [("\n" if is_tight else "\n\n").join(items)] if items else []

    def _table(self, table: Element) -> list[str]:
        """Give each cell its column. The first row is the header, and must be the widest."""
        rows: list[list[str]] = []
        covered: dict[int, int] = {}  # for each column, the first row that no cell above spans
        for number, row in enumerate(_children(table, "tr")):
            cells: list[str] = []
            for cell in _children(row, "td", "th"):
                while covered.get(len(cells), 0) > number:
                    cells.append("")
                width, height = (_span(cell.node, name) for name in ("colspan", "rowspan"))
                covered |= dict.fromkeys(range(len(cells), len(cells) + width), number + height)
                cells += [_as_cell(self._flat(cell)), *[""] * (width - 1)]
            rows += [cells] if any(cells) else []
        caption = [p for one in _children(table, "caption") for p in self._paragraphs(one)]
        if not rows:
            return caption
        for cells in rows:  # A cell may span more columns than there are.
            while not cells[-1]:
                cells.pop()
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        padded = rows if width * len(rows) < _MOST_CELLS else rows[:1]
        for cells in padded:
            cells += [""] * (width - len(cells))
        return [*caption, "\n".join(f"| {' | '.join(cells)} |" for cells in rows)]


def is_data(table: Element) -> bool:
    """Return whether a table holds data, and does not lay out a page or a block of code."""
    rows = [_children(row, "td", "th") for row in _children(table, "tr")]
    cells = [cell for row in rows for cell in row]
    filled = [cell for cell in cells if cell.end > cell.start]
    if len(filled) < 2 or table.node.attrs.get("role") == "presentation":
        return False
    has_header = any(cell.tag == "th" for cell in cells)
    is_layout = max(cell.end - cell.start for cell in filled) > _BLOCKS_IN_A_CELL and not has_header
    is_layout = is_layout or (
        not has_header and bool(table.node.css_first("h1, h2") or len(table.node.css("table")) > 1)
    )
    return not is_layout and (has_header or max(map(len, rows)) > 1)


def blocks_in(element: Element) -> Iterator[Block]:
    for item in element.items:
        yield from blocks_in(item) if isinstance(item, Element) else [item]


def _children(element: Element, *tags: str) -> list[Element]:
    return [item for item in element.items if isinstance(item, Element) and item.tag in tags]


def _indented(marker: str, text: str, width: int = 0) -> list[str]:
    if "\n" in text:
        text = _LINE_START.sub("\n" + " " * (width or len(marker)), text)
    return [marker + text] if text else []


def _as_cell(line: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\|", line) if "|" in line else line


def _span(cell: LexborNode, name: str) -> int:
    span = cell.attrs.sget(name)[:9]
    return min(int(span), _WIDEST_SPAN) or 1 if span.isdecimal() else 1


def _language(block: LexborNode) -> str:
    around = [block.css_first("code") or block, block]
    while len(around) < 9 and (parent := around[-1].parent) and parent.tag != "body":
        around.append(parent)
    for distance, node in enumerate(around):
        named = node.attrs.get("data-language") or node.attrs.get("data-lang")
        for found in _LANGUAGE.finditer(f"language-{named}" if named else node.attrs.sget("class")):
            is_sure = distance < 2 or found[0].startswith(("language-", "highlight-"))
            if is_sure and (name := (found[1] or found[2]).lower()) not in _NO_LANGUAGES:
                return name
    return ""
