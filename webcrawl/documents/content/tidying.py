"""Undoing what generators of pages do to code, formulas, tabs and footnotes, before the walk."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from webcrawl.documents.content.blocks import Verbatim, code_in
from webcrawl.documents.content.mathml import as_tex
from webcrawl.documents.main_text import one_line, remove

_UNSEEN = "script, style, template, svg, iframe, noembed, noframes, select, textarea, video, audio"
# These are the controls that wikis, blogs and manuals put among their content.
_FURNITURE = """.mw-editsection, .mw-jump-link, .printfooter, .catlinks, .secedit, .headerlink,
    .comment-respond, #respond:has(textarea), body.manpage > #footer, .skip-link,
    .md-content__button, .md-source-file, .copybtn"""
_CONTENTS = "#toc, .toc, #dw__toc, .table-of-contents"
_OF_INTEREST = """math, script[type^='math/tex'], .arithmatex, .math, .katex-html, [hidden],
    .tabbed-set, [role=tablist], a[href^='#'], pre, td[class*='-code'], aside[class]"""
_LINE_NUMBERS = """.lineno, .linenos, .linenumber, .linenumbers, .line-number, .line-numbers, .ln,
    .lnt, .gutter, .rouge-gutter, .line-num, .linenum, .lnum, [class*=line-number]"""
_GUTTER = re.compile(r"line|num|gutter|\bln")
_MOST_TAB_LISTS = 200
_CELLS_OF_CODE = re.compile(r"\b(lines-code|blob-code|hljs-ln-code)\b")
_TEX = re.compile(r"\s*(?:\\\((.*)\\\)|\\\[(.*)\\\])\s*", re.DOTALL)
_STYLED_TEX = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_CALLOUT = re.compile(r"admonition|callout|\b(note|warning|caution|tip)\b")
_PERMALINKS = ("¶", "#", "§", "🔗", "↩", "↩︎", "↩️", "^", "↑", "")
_NOTE_LABEL = re.compile(r"\[?(\w{1,8})[\])]?")
_NOTE_TARGET = re.compile(r"note|^_?(fn|ftn)", re.IGNORECASE)
_BACKLINKS = ".mw-cite-backlink, .label, .backrefs, .fn_bot, a[href^='#'] > sup"


class Tidied:
    """Changes a tree in place, and notes what the walk must know. Both maps go by `mem_id`."""

    def __init__(self, body: LexborNode) -> None:
        self.verbatim: dict[int, Verbatim] = {}
        self.footnotes: dict[int, str] = {}  # This holds the label of each footnote's element.
        self._body = body
        self._tab_lists = 0
        self._by_id: dict[str, LexborNode] | None = None
        self._dropped: list[LexborNode] = []
        for node in dict.fromkeys(body.css(_OF_INTEREST)):
            self._tidy(node)
        for contents in body.css(_CONTENTS):
            targets = [link.attrs.sget("href")[:1] for link in contents.css("a[href]")]
            if set(targets) == {"#"} and not contents.css_first("h1, pre, p + p"):
                self._dropped.append(contents)
        unseen = [*self._dropped, *body.css(f"{_UNSEEN}, {_FURNITURE}")]
        remove([node for node in dict.fromkeys(unseen) if node.mem_id not in self.verbatim])

    def _tidy(self, node: LexborNode) -> None:
        tag, attributes = node.tag, node.attributes
        classes = attributes.get("class") or ""
        if "hidden" in attributes and not _is_shown_on_demand(attributes):
            self._dropped.append(node)
        elif "hidden" in attributes:
            del node.attrs["hidden"]
        elif tag == "a":
            self._link_within(node, (attributes.get("href") or "#")[1:], classes)
        elif tag == "pre":
            _drop_line_numbers(node)
        elif tag == "aside":
            if _CALLOUT.search(classes):
                node.attrs["role"] = "note"
        elif tag == "td":
            self._rows_of_code(node, classes)
        elif "katex-html" in classes:
            self._dropped.append(node)
        elif "tabbed-set" in classes or attributes.get("role") == "tablist":
            self._label_tabs(node)
        else:
            self._formula(node)

    def _formula(self, node: LexborNode) -> None:
        is_block = "display" in node.attrs.sget("type") or node.attrs.get("display") == "block"
        if node.tag == "math":
            source = node.css_first("annotation[encoding*=tex i]")
            tex = source.text() if source else node.attrs.sget("alttext")
            tex = tex or as_tex(node)
            if (wrapper := node.parent and node.parent.parent) and "mwe-math" in _classes(wrapper):
                self._dropped += wrapper.css("img")
        elif node.tag == "script":
            tex = node.text()
        elif found := _TEX.fullmatch(node.text()):
            tex, is_block = found[1] or found[2] or "", found[1] is None
        else:
            return
        if tex := one_line(tex):
            tex = styled[1] if (styled := _STYLED_TEX.fullmatch(tex)) else tex
            edge = "$$" if is_block else "$"
            # In TeX these spaces change nothing, and they keep it from being a tag or a link.
            inert = re.sub(r"<(?=\S)|\](?=[(\[:])", r"\g<0> ", tex).replace("`", "'")
            self.verbatim[node.mem_id] = Verbatim(f"{edge}{tex}{edge}", f"{edge}{inert}{edge}")

    def _link_within(self, link: LexborNode, target: str, classes: str) -> None:
        """Drop a heading's permalink, and mark a footnote's reference."""
        if (text := link.text().strip()) in _PERMALINKS:
            self._dropped += [] if link.css_first("img") else [link]
            return
        label = _NOTE_LABEL.fullmatch(text)
        is_raised = link.parent is not None and link.parent.tag == "sup"
        is_named = "footnote" in classes or (is_raised and _NOTE_TARGET.search(target))
        if not (label and is_named) or "ref" in target[:8]:
            return
        if self._by_id is None:
            self._by_id = {node.attrs.sget("id"): node for node in self._body.css("[id]")}
        note = self._by_id.get(target)
        while note is not None and note.tag in ("a", "sup", "span"):
            note = note.parent
        if note is None or note.mem_id in ancestry(link):
            return
        if note.mem_id not in self.footnotes:
            self.footnotes[note.mem_id] = label[1]
            self._dropped += [one for one in note.css(_BACKLINKS) if one.mem_id != note.mem_id]
        if self.footnotes[note.mem_id] == label[1]:  # Otherwise that element holds several notes.
            self.verbatim[link.mem_id] = Verbatim(f"[{label[1]}]", f"[^{label[1]}]")

    def _label_tabs(self, tabs: LexborNode) -> None:
        """Put each tab's label before its panel."""
        if "tabbed-set" in _classes(tabs):
            inner = {child.attrs.sget("class").partition(" ")[0]: child for child in tabs.iter()}
            if not ("tabbed-labels" in inner and "tabbed-content" in inner):
                return
            labels, panels = inner["tabbed-labels"].css("label"), [*inner["tabbed-content"].iter()]
        else:
            self._tab_lists += 1
            labels, panels, around = tabs.css("[role=tab]"), [], tabs
            for _ in range(3 * (self._tab_lists < _MOST_TAB_LISTS)):
                if not panels and around.parent:
                    panels = (around := around.parent).css("[role=tabpanel]")
        if len(labels) == len(panels):
            for label, panel in zip(labels, panels, strict=True):
                panel.insert_before(one_line(label.text()))
            self._dropped += labels

    def _rows_of_code(self, cell: LexborNode, classes: str) -> None:
        """Take a table with a row for each line of a file as one block of code."""
        body = cell.parent and cell.parent.parent
        if _CELLS_OF_CODE.search(classes) and body and body.mem_id not in self.verbatim:
            cells = (one for one in body.css("td") if _CELLS_OF_CODE.search(_classes(one)))
            self.verbatim[body.mem_id] = Verbatim("\n".join(map(code_in, cells)).strip("\n"))


def _is_shown_on_demand(attributes: dict[str, str | None]) -> bool:
    return attributes.get("role") == "tabpanel" or attributes["hidden"] == "until-found"


def _drop_line_numbers(code: LexborNode) -> None:
    """Drop the numbers within a block of code, or the block if it is a column of them."""
    cell = code.parent if code.parent is None or code.parent.tag == "td" else code.parent.parent
    if cell is not None and cell.tag == "td" and _numbers_lines(cell, code.text().split()):
        remove([cell])
        return
    numbered = (node for node in code.css(_LINE_NUMBERS) if node.mem_id != code.mem_id)
    remove([node for node in numbered if not node.text().strip("0123456789 .:|\n\t\xa0")])


def _numbers_lines(cell: LexborNode, words: list[str]) -> bool:
    """Return whether a cell's words count the lines of the code in the next cell."""
    if not (words and all(map(str.isdecimal, words))):
        return False
    beside = cell.next if cell.next is None or cell.next.is_element_node else cell.next.next
    is_counting = int(words[-1][:9]) - int(words[0][:9]) == len(words) - 1
    is_gutter = _GUTTER.search(_classes(cell)) or (len(words) > 2 and words[0] == "1")
    return bool(
        is_counting and is_gutter and beside and beside.is_element_node and beside.css_first("pre")
    )


def ancestry(node: LexborNode | None) -> Iterator[int]:
    """Yield the ids of a node and of all around it. Comparing nodes would compare their markup."""
    while node is not None:
        yield node.mem_id
        node = node.parent


def _classes(node: LexborNode) -> str:
    return node.attrs.sget("class")
