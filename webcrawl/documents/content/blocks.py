"""One walk over a page, which cuts it into blocks of text and notes the elements around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webcrawl.documents.main_text import BREAK, one_line

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_BLOCKS = frozenset(
    """p div li td th tr dd dt dl hr ol ul table section article main header footer nav aside
    blockquote figure figcaption caption address summary details form fieldset center legend
    button label menu dialog body""".split()
).union(HEADINGS)
_MARKED = frozenset("a b strong i em code kbd samp tt del s sup sub".split())
_LEAVES = frozenset({"pre", "br", "img"})
_MOST_OPEN = 8  # Inline markup within more than this is passed over.
_DEEPEST = 100  # Deeper elements still end a block, but are not recorded.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]"
)
_MARKS_IN_CODE = re.compile(f"(?<=[^\n{BREAK}]){BREAK}+(?=[^\n{BREAK}])")


class Verbatim(NamedTuple):
    """What stands for an element that is not read as text, such as a formula."""

    text: str
    markdown: str = ""  # An element without this is a block of code.


# A mark is the start or the end of inline markup. A page has thousands, so it is a plain tuple of:
# - the number of the part of a block's text before which it stands
# - its tag. An end has none, and closes the latest start
# - a link's target, a picture's source, or the Markdown of a verbatim part
# - a picture's description
Mark = tuple[int, str, str, str]


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    node: LexborNode
    parent: "Element | None"
    depth: int
    start: int  # The blocks with text that it holds are those from `start` to before `end`.
    end: int = 0
    items: "list[Element | Block]" = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Block:
    element: Element
    text: str
    parts: list[str]
    marks: list[Mark]
    place: int  # This many blocks with text come before it.
    in_links: int = 0  # This many of its characters are in links.
    first_inline: LexborNode | None = None  # Its text begins with this element.
    follows_break: bool = False
    is_code: bool = False
    is_kept: bool = True


class Outline:
    """The blocks under some elements. `blocks` have text, and `pictures` have only pictures."""

    def __init__(self, roots: list[LexborNode], verbatim: dict[int, Verbatim]) -> None:
        self.root = self._element = Element("body", roots[0], None, 0, 0)
        self._elements = [self.root]
        self.blocks: list[Block] = []
        self.pictures: list[Block] = []
        self._verbatim = verbatim
        self._parts: list[str] = []
        self._marks: list[Mark] = []
        self._open: list[Mark] = []  # These go on in the next block, if this one ends.
        self._links = self._in_links = 0
        self._first_inline: LexborNode | None = None
        self._has_picture = self._follows_break = False
        for root in roots:
            self._walk(root)
            self._end_block()
        self.root.end = len(self.blocks)

    def __del__(self) -> None:
        """Break the circles among the elements, so that they and their tree are freed at once."""
        for element in self._elements:
            element.items.clear()

    def _walk(self, root: LexborNode) -> None:
        """Read all under an element. This runs for every node, so the usual cases make no call."""
        nodes: Iterator[LexborNode] = iter([root])
        if root.tag == "body":
            nodes = root.iter(include_text=True)
        stack: list[tuple[Iterator[LexborNode], str]] = []  # Each open element has its siblings.
        parts, verbatim, opened = self._parts, self._verbatim, self._open
        while True:
            for node in nodes:
                if (tag := node.tag or "-") == "-text":
                    text = node.text_content or ""
                    if parts or not text.isspace():
                        parts.append(text)
                        if self._links:
                            self._in_links += len(text.strip())
                    continue
                if verbatim and node.mem_id in verbatim:
                    self._add_verbatim(node, verbatim[node.mem_id])
                    continue
                if tag in _BLOCKS:
                    self._end_block()
                    self._push(node, tag)
                elif tag in _LEAVES or tag[0] == "-":
                    self._add_leaf(node, tag)
                    continue
                else:
                    if not parts:
                        self._first_inline = node
                    if tag in _MARKED and len(opened) < _MOST_OPEN:
                        target = node.attrs.get("href") or "" if tag == "a" else ""
                        self._links += target != ""
                        opened.append((0, tag, target, ""))
                        self._marks.append((len(parts), tag, target, ""))
                    else:
                        tag = ""
                stack.append((nodes, tag))
                nodes = node.iter(include_text=True)
                break
            else:
                if not stack:
                    return
                nodes, tag = stack.pop()
                if tag in _BLOCKS:
                    self._end_block()
                    self._pop()
                elif tag:
                    self._links -= opened.pop()[2] != ""
                    self._marks.append((len(parts), "", "", ""))

    def _add_leaf(self, node: LexborNode, tag: str) -> None:
        if tag == "pre":
            self._add_verbatim(node, Verbatim(code_in(node)))
        elif tag == "br":
            self._follows_break = self._end_block()
        elif tag == "img":
            self._add_picture(node)

    def _push(self, node: LexborNode, tag: str) -> None:
        parent = self._element
        if parent.depth >= _DEEPEST:
            parent.depth += 1
            return
        self._element = Element(tag, node, parent, parent.depth + 1, len(self.blocks), 0, [])
        self._elements.append(self._element)
        parent.items.append(self._element)

    def _pop(self) -> None:
        element = self._element
        if element.depth > _DEEPEST:
            element.depth -= 1
        elif element.parent:
            element.end, self._element = len(self.blocks), element.parent
            if not element.items and element.tag not in ("td", "th"):
                element.parent.items.pop()

    def _add_picture(self, node: LexborNode) -> None:
        attributes = node.attributes
        source = attributes.get("data-src") or attributes.get("src") or ""
        if source and attributes.get("width") not in ("0", "1"):
            self._has_picture = True
            self._marks.append((len(self._parts), "img", source, attributes.get("alt") or ""))
            self._parts.append("")

    def _add_verbatim(self, node: LexborNode, verbatim: Verbatim) -> None:
        if verbatim.markdown:
            self._marks.append((len(self._parts), "verbatim", verbatim.markdown, ""))
            self._parts.append(verbatim.text)
        elif verbatim.text:
            self._end_block()
            self._push(node, "pre")
            block = Block(self._element, verbatim.text, [], [], len(self.blocks), is_code=True)
            self._element.items.append(block)
            self.blocks.append(block)
            self._pop()

    def _end_block(self) -> bool:
        """End the present block, and return whether it had anything to show."""
        if not (parts := self._parts):
            self._follows_break = False
            return False
        follows_break, self._follows_break = self._follows_break, False
        if not (text := " ".join("".join(parts).split())).isprintable():
            text = one_line(visible(text))
        if is_shown := bool(text or self._has_picture):
            element, place, first = self._element, len(self.blocks), self._first_inline
            block = Block(
                element, text, parts[:], self._marks, place, self._in_links, first, follows_break
            )
            element.items.append(block)
            (self.blocks if text else self.pictures).append(block)
        parts.clear()
        self._marks = self._open.copy()
        self._in_links, self._first_inline, self._has_picture = 0, None, False
        return is_shown


def code_in(node: LexborNode) -> str:
    """Return the lines of a block of code, with their indentation."""
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    if BREAK in (code := node.text()):
        code = _MARKS_IN_CODE.sub("\n", code).replace(BREAK, "")
    return visible("\n".join(code.replace("\xa0", " ").splitlines())).rstrip().lstrip("\n")


def visible(text: str) -> str:
    """Return a text without control characters, soft hyphens and the like."""
    return _UNPRINTABLE.sub("", text)
