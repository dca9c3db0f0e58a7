"""Hidden text, as far as a page's own markup and styles show it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.model import Link
from webcrawl.documents.words import words
from webcrawl.policy.spam.signs import (
    SPAM_WORDS,
    Kind,
    Sign,
    leads_away,
    links_in,
    names_of,
    quoted,
    site_of,
)
from webcrawl.policy.spam.stuffing import repetition

Style = dict[str, str]

_FEWEST_WORDS = 12
_FEWEST_LINKS = 2  # Only links to other sites count.
_CLASSES_OF_A_DESIGN = 30
_LONGEST_LIST = 100  # A hidden part with more words is a panel, in which captions repeat.
_MOST_RULES = 300
_MOST_EXAMINED = 200
_MOST_ANCESTORS = 30
_FAR = -500  # An offset of this many pixels is off the screen.
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = re.compile(r"([^{}]*+)([{}])")
_SIMPLE_SELECTOR = re.compile(r"[\w.#-]{1,100}+((\s*+>\s*+|\s++)[\w.#-]{1,100}+)?")
_PROPERTIES = """display visibility opacity text-indent left top margin-left font-size overflow
    height color background background-color background-image""".split()
# Text that is hidden in these ways may be shown later, so it must also look like spam.
_OFTEN_UNDONE = ("opacity", "the attribute")
_UNDONE_BY_SCRIPTS = ("display", "visibility", "no height")
_OFF_SCREEN = ("text-indent", "left", "top", "margin-left")
_SHADES = 8  # Two colours look the same if no channel differs by more than this, out of 256.
_LENGTH = re.compile(r"(-?[0-9]*\.?[0-9]+)(r?em|%)?")
_PIXELS = {"em": 16, "rem": 16, "%": 0.16}
_COLOURS = {"white": "#ffffff", "black": "#000000", "rgb(255,255,255)": "#ffffff"}
_ATTRIBUTES = {"bgcolor": "background-color", "color": "color"}
# These names mark what a reader can open, or what a screen reader is meant to say.
_WIDGET = re.compile(
    r"menu|nav|\btabs?\b|tab-?(pane|content)|modal|dialog|pop-?(up|over)|tooltip|drop-?down"
    r"|collaps|accordion|toggle|spoiler|slide|carousel|cookie|consent|alert|error|search|print"
    r"|mobile|sr-only|screen-?reader|visually|a11y|skip|share|social|browser|marquee|ticker"
)


def hidden_text(url: str, tree: LexborHTMLParser, resolver: LinkCollector) -> Iterator[Sign]:
    styles, has_sheet = _styles(tree), bool(tree.css_first("link[rel~=stylesheet i]"))
    hiding = [(n, how) for n in styles if (how := _how_hidden(n, styles, has_sheet))]
    # Styles and scripts that are not at hand may show what a designed page seems to hide.
    is_designed = has_sheet or len(tree.css("[class]")) > _CLASSES_OF_A_DESIGN
    can_reveal = is_designed or bool(tree.css_first("script, [onclick], [onmouseover]"))
    for node, how in hiding[:_MOST_EXAMINED]:
        if node.css_first("script, style, input, select, button"):
            continue
        found = words(text := node.text(separator=" "))
        links = [link for _, link in links_in(node, resolver) if _is_for_ranking(link, url)]
        hidden = _Hidden(found, links)
        may_be_shown = how.startswith(_OFTEN_UNDONE + _UNDONE_BY_SCRIPTS * can_reveal)
        if is_designed and how.startswith("the colour"):
            may_be_shown = not _background(_declared(node.attrs.sget("style")))
        if _is_widget(node):
            is_spam = hidden.has_spam_link
        elif may_be_shown:
            is_spam = hidden.looks_like_spam(is_designed=is_designed)
        elif is_designed and how.startswith(_OFF_SCREEN):  # Text for screen readers goes there too.
            is_spam = hidden.is_dense or (hidden.is_long and hidden.may_sell)
        else:
            is_spam = hidden.is_dense or hidden.is_long
        if is_spam:
            away = f", with {len(links)} links to other sites," * hidden.is_dense
            yield Sign(
                Kind.HIDDEN_TEXT, f"{len(found)} words{away} are hidden by {how}: {quoted(text)}"
            )
            return


class _Hidden(NamedTuple):
    words: list[str]
    links: list[Link]  # These lead to other sites.

    @property
    def is_long(self) -> bool:
        return len(self.words) >= _FEWEST_WORDS

    @property
    def is_dense(self) -> bool:
        count = len(self.links)
        return count >= _FEWEST_LINKS and len(self.words) < _FEWEST_WORDS * count

    @property
    def has_spam_link(self) -> bool:
        return any(SPAM_WORDS.search(link.text) for link in self.links)

    @property
    def may_sell(self) -> bool:
        return bool(
            self.links or SPAM_WORDS.search(" ".join(self.words)) or repetition(self.words, 4)
        )

    def looks_like_spam(self, *, is_designed: bool) -> bool:
        """Return whether it would be spam even if a script showed it."""
        is_list = len(self.words) < _LONGEST_LIST
        if self.has_spam_link or (is_list and len({*SPAM_WORDS.findall(" ".join(self.words))}) > 1):
            return True
        if not is_designed:
            return self.is_dense or bool(repetition(self.words, 4))
        has_many_sites = len({site_of(link.key) for link in self.links}) > 2
        return (self.is_dense and has_many_sites) or bool(is_list and repetition(self.words))


def _is_for_ranking(link: Link, url: str) -> bool:
    return bool(link.text) and leads_away(link, url)


def _how_hidden(node: LexborNode, styles: dict[LexborNode, Style], has_sheet: bool) -> str | None:
    style = styles[node]
    for name, value in (("display", "none"), ("visibility", "hidden"), ("opacity", "0")):
        if style.get(name) == value:
            return f"{name}: {value}"
    if "hidden" in style:
        return "the attribute hidden"
    for name in _OFF_SCREEN:
        if _pixels(style.get(name), 0) <= _FAR:
            return f"{name}: {style[name]}"
    # A size of 0 also closes the gaps between columns, which then set their own.
    if _pixels(style.get("font-size"), 16) <= 2 and set(node.css("[class], [style]")) <= {node}:
        return f"font-size: {style['font-size']}"
    if style.get("overflow") == "hidden" and _pixels(style.get("height"), 16) <= 1:
        return "no height"
    if colour := _colour(style.get("color")):
        backgrounds = (_background(styles.get(one, {})) for one in _self_and_ancestors(node))
        background = next(filter(None, backgrounds), "" if has_sheet else "#ffffff")
        if colour in ("transparent", background) or _look_alike(colour, background):
            return f"the colour of their background, {colour}"
    return None


def _styles(tree: LexborHTMLParser) -> dict[LexborNode, Style]:
    """Return each element's style. Later rules win, however specific their selectors are."""
    styles: dict[LexborNode, Style] = defaultdict(dict)
    for name, meaning in _ATTRIBUTES.items():
        for node in tree.css(f"[{name}]"):
            styles[node][meaning] = node.attrs.sget(name).strip().lower()
    for node in tree.css("[hidden]"):
        styles[node]["hidden"] = "hidden"
    sheet = " ".join(node.text() for node in tree.css("style:not([media])"))
    for selector, style in islice(_rules(sheet), _MOST_RULES):
        with suppress(SelectolaxError):
            for node in tree.css(selector):
                styles[node] |= style
    for node in tree.css("[style]"):
        styles[node] |= _declared(node.attrs.sget("style"))
    return {node: style for node, style in styles.items() if node.tag not in ("img", "svg")}


def _rules(sheet: str) -> Iterator[tuple[str, Style]]:
    """Yield the rules that have simple selectors, since others can take very long to match."""
    opened: list[str] = []
    for found in _BRACE.finditer(_COMMENT.sub("", sheet).rpartition("}")[0] + "}"):
        if found[2] == "{":
            opened.append(found[1].rpartition(";")[2])
        elif opened and (selectors := opened.pop()) and (style := _declared(found[1])):
            # Under @media it holds for some screens only, so it can show a thing but not hide it.
            style = dict.fromkeys(style, "") if opened else style
            simple = filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
            yield from ((selector, style) for selector in simple)


def _declared(declarations: str) -> Style:
    pairs = (one.partition(":") for one in declarations.lower().split(";"))
    style = {name.strip(): value.replace("!important", "").strip() for name, _, value in pairs}
    return {name: style[name] for name in _PROPERTIES if name in style}


def _pixels(value: str | None, otherwise: float) -> float:
    found = _LENGTH.match((value or "")[:20])
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else otherwise


def _background(style: Style) -> str | None:
    return _colour(
        style.get("background-image") or style.get("background-color") or style.get("background")
    )


def _colour(value: str | None) -> str | None:
    value = (value or "").replace(" ", "")
    if len(value) == 4 and value[0] == "#":
        return "#" + "".join(2 * digit for digit in value[1:])
    return (
        None
        if value in ("", "inherit", "initial", "none", "unset", "revert", "currentcolor")
        else _COLOURS.get(value, value)
    )


def _look_alike(*colours: str) -> bool:
    if not all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours):
        return False
    ours, theirs = (bytes.fromhex(colour[1:]) for colour in colours)
    return all(abs(a - b) <= _SHADES for a, b in zip(ours, theirs, strict=True))


def _is_widget(node: LexborNode) -> bool:
    near = [one for one in _self_and_ancestors(node) if one.tag not in ("body", "html")][:4]
    return any(name.startswith("aria-") for name in node.attrs) or any(
        one.tag in ("details", "template", "noscript")
        or _WIDGET.search(f"{one.tag} {names_of(one)}")
        for one in near
    )


def _self_and_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    current: LexborNode | None = node
    for _ in range(_MOST_ANCESTORS):
        if current is None or not current.is_element_node:
            return
        yield current
        current = current.parent
