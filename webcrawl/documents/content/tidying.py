"""Undoing what generators of pages do to code, formulas, tabs and footnotes, before the walk."""

import re

from selectolax.lexbor import LexborNode

from webcrawl.documents.content.blocks import Verbatim, code_in
from webcrawl.documents.main_text import one_line, remove

_UNSEEN = "script, style, template, svg, iframe, noembed, noframes, select, textarea, video, audio"
# These are the controls that wikis, blogs and manuals put among their content.
_FURNITURE = """.mw-editsection, .mw-jump-link, .printfooter, .catlinks, .secedit, .headerlink,
    .comment-respond, #respond, .skip-link, .md-content__button, .md-source-file, .copybtn"""
_CONTENTS = "#toc, .toc, #dw__toc, .table-of-contents"
_OF_INTEREST = """math, script[type^='math/tex'], .arithmatex, .math, .katex-html, [hidden],
    .tabbed-set, [role=tablist], a[href^='#'], pre, td[class*='-code']"""
_LINE_NUMBERS = """.lineno, .linenos, .linenumber, .linenumbers, .line-number, .line-numbers, .ln,
    .lnt, .gutter, .rouge-gutter, .line-num, .linenum, .lnum, [class*=line-number]"""
_CELLS_OF_CODE = re.compile(r"\b(lines-code|blob-code|hljs-ln-code)\b")
_TEX = re.compile(r"\s*(?:\\\((.*)\\\)|\\\[(.*)\\\])\s*", re.DOTALL)
_STYLED_TEX = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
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
            remove(node.css("annotation, annotation-xml") if not tex else [])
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
        is_raised = "footnote" in classes or (link.parent is not None and link.parent.tag == "sup")
        if not (label and is_raised and _NOTE_TARGET.search(target)) or "ref" in target[:8]:
            return
        if self._by_id is None:
            self._by_id = {node.attrs.sget("id"): node for node in self._body.css("[id]")}
        note = self._by_id.get(target)
        while note is not None and note.tag in ("a", "sup", "span"):
            note = note.parent
        if note is not None and note.mem_id != self._body.mem_id and link not in note.css("a"):
            name = self.footnotes.setdefault(note.mem_id, label[1])
            self.verbatim[link.mem_id] = Verbatim(f"[{name}]", f"[^{name}]")
            self._dropped += [one for one in note.css(_BACKLINKS) if one != note]

    def _label_tabs(self, tabs: LexborNode) -> None:
        """Put each tab's label before its panel."""
        if "tabbed-set" in _classes(tabs):
            inner = {child.attrs.sget("class").partition(" ")[0]: child for child in tabs.iter()}
            if not ("tabbed-labels" in inner and "tabbed-content" in inner):
                return
            labels, panels = inner["tabbed-labels"].css("label"), [*inner["tabbed-content"].iter()]
        else:
            labels, panels, around = tabs.css("[role=tab]"), [], tabs
            for _ in range(3):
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
    numbers = code.text().split() if cell is not None and cell.tag == "td" else []
    if numbers and all(map(str.isdigit, numbers)) and cell and cell.parent:
        is_beside_code = len(cell.parent.css("pre")) > 1
        if is_beside_code and int(numbers[-1][:9]) - int(numbers[0][:9]) == len(numbers) - 1:
            remove([cell])
            return
    numbered = (node for node in code.css(_LINE_NUMBERS) if node != code)
    remove([node for node in numbered if not node.text().strip("0123456789 .:|\n\t\xa0")])


def _classes(node: LexborNode) -> str:
    return node.attrs.sget("class")
