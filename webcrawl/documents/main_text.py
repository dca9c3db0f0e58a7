"""The main text of an HTML page, which is what is left without the site's template."""

import re

from selectolax.lexbor import LexborNode

# A form feed is white space to the parser, so it can stand anywhere without changing the tree.
# One before each block's tags shows afterwards where the lines are, without a walk in Python.
BREAK = "\f"
_BLOCK_TAG = re.compile(
    r"<(?=/?+(?!a[ >]|span|code)"  # Ruling out the commonest tags first halves the time.
    r"(?i:p|div|li|t[dhr]|d[dtl]|h[1-6r]|br|[ou]l|pre|table|section|article|main|header"
    r"|footer|nav|aside|blockquote|figure|figcaption|caption|address|option|summary|details"
    r"|form|fieldset|center)[\s/>])",
    re.ASCII,
)
# A mark after this keeps 2³¹ from becoming 231.
_POWER = re.compile(r"<sup(?<=\d<sup)[^<>]{0,99}>(?=[-+\u2212]?\d)")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")

_CONTROL_BYTES = bytes([*range(9), *range(14, 28), 127])
_SPACES = bytes.maketrans(b"\t\n\v\r\x1c\x1d\x1e\x1f\f", b"        \n")
_OTHER_SPACES = [
    re.compile(pattern)
    for pattern in (
        rb"\xc2[\x85\xa0]",
        rb"\xe2(?:\x80[\x80-\x8a\xa8\xa9\xaf]|\x81\x9f)",
        rb"\xe3\x80\x80",
    )
]
_OTHER_CONTROLS = re.compile(rb"\xc2[\x80-\x84\x86-\x9f]")
_RUN_OF_SPACES = re.compile(b"  +")
INVISIBLE = "script, style, template, svg, iframe, noembed, noframes, select, [hidden]"
_MAIN = "main, [role=main]"
_LANDMARKS = (
    "nav, aside:not([role*=note], [class*=footnote]), noscript, dialog, [role=navigation], "
    "[role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog]"
)
_CONTAINERS = ":is(div, ul, table, td, section, p, form):is([id], [class])"
_TEMPLATE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|bottom|global|left|right|nav|primary)[_-]?)?"
    r"(?:nav(?:bar|igation)?|menu(?:bar)?|side-?bar|header|masthead|footer|breadcrumbs?|banner"
    r"|cookies?|legal|disclaimer|copyright|ads?|advert\w*)"
    r"(?:[_-](?:wrap|wrapper|container|inner|links|notice|banner|left|right))?(?:\s|$)",
    re.IGNORECASE,
)
_CONTENT = "h1, article, #content, #main, .content"
_PROSE = 60  # This is in letters outside links.
_TITLE_PARTS = re.compile(r"(?<=.) [-|·:\u2013\u2014] ")
_MENU_LINKS = 5
_MENU_SHARE = 0.8


def mark_blocks(markup: str) -> str:
    """Prepare markup for `main_part`."""
    return _BLOCK_TAG.sub(BREAK + "<", _POWER.sub(r"\g<0>^", markup).replace(BREAK, " "))


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else _CONTROLS.sub("", line)


def lines(text: str, separator: str = "\n") -> str:
    """Apply `one_line` to each part of the text. For speed, it is all done at once, in UTF-8."""
    data = (
        text.replace(separator, BREAK).encode("utf-8", "replace").translate(_SPACES, _CONTROL_BYTES)
    )
    data = data if data.isascii() else _OTHER_CONTROLS.sub(b"", data)
    for spaces in [*([] if data.isascii() else _OTHER_SPACES), _RUN_OF_SPACES]:
        data = spaces.sub(b" ", data)
    return b"\n".join(filter(None, map(bytes.strip, data.split(b"\n")))).decode()


def main_part(body: LexborNode, *, flatten: bool = True) -> tuple[LexborNode, str]:
    """Return the element that holds the main text, cleared of the template, and that text.

    This takes the tree apart, so call it last. With `flatten`, each `pre` element is replaced by
    its lines, which keeps them in the text.
    """
    text_of = _text if flatten else lambda root: root.text(strip=True)
    remove(body.css(INVISIBLE))
    mains = body.css(_MAIN)
    main = max(mains, key=_letters) if len(mains) > 1 else next(iter(mains), None)
    if main is not None:
        remove([node for node in main.css(_LANDMARKS) if node.mem_id != main.mem_id])
        if text := text_of(main):
            return main, text
    remove(body.css(_LANDMARKS))
    remove([node for node in body.css("header, footer") if not _in_article(node)])
    remove([node for node in body.css(_CONTAINERS) if _is_template(node)])
    _remove_menus(body)
    return body, text_of(body)


def _text(root: LexborNode) -> str:
    for block in reversed(root.css("pre")):
        block.replace_with(block.text().replace("\n", BREAK))
    return lines(root.text(), BREAK)


def remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):
        node.decompose(recursive=False)


def _in_article(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag in ("article", "section")


def _is_template(node: LexborNode) -> bool:
    """Return whether a block has the name of a template's part, and does not belie that name.

    An advertisement is a picture, a script or a link. One in prose is what a page of small ads is
    there for, and so is prose under any name that begins with the page's title.
    """
    names = _TEMPLATE_NAME.findall(f"{node.attrs.sget('id')} {node.attrs.sget('class')}")
    if not names or node.css_first(_CONTENT) is not None:
        return False
    if _letters(node) - sum(map(_letters, node.css("a"))) < _PROSE:
        return True
    is_ad = all(name.strip().lower().startswith("ad") for name in names)
    title = node.parser.css_first("title")
    subject, *site = _TITLE_PARTS.split(one_line(title.text()) if title else "")
    has_subject = bool(site) and one_line(node.text()).startswith(subject)
    return not (is_ad or has_subject)


def _remove_menus(body: LexborNode) -> None:
    """Drop blocks near the top of the tree that are nearly all links, unless they are the page."""
    menus: list[LexborNode] = []
    level = [body]
    for _ in range(4):
        blocks = [child for node in level for child in node.iter() if child.tag != "a"]
        level = []
        for block in blocks:
            links = block.css("a")
            if len(links) >= _MENU_LINKS:
                is_menu = sum(map(_letters, links)) >= _MENU_SHARE * _letters(block)
                (menus if is_menu else level).append(block)
    if menus and _letters(body) - sum(map(_letters, menus)) >= 100:
        remove(menus)


def _letters(node: LexborNode) -> int:
    return len(node.text(strip=True))
