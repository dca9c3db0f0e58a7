"""The reader for HTML, on a parser that follows the HTML standard."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.core.outcomes import Reason
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.content.reading import read_content
from webcrawl.documents.cues import cue_of
from webcrawl.documents.directives import Directives, from_meta
from webcrawl.documents.highlights import highlights, sources
from webcrawl.documents.links import PAGE_RELS, LinkCollector, refresh_target
from webcrawl.documents.logins import is_login_wall
from webcrawl.documents.main_text import main_part, mark_blocks, one_line
from webcrawl.documents.metadata.reading import read_metadata
from webcrawl.documents.metadata.sources import Statements
from webcrawl.documents.model import Document
from webcrawl.documents.nesting import flatten
from webcrawl.urls.resolve import try_resolve

_MAX_ANCHOR_TEXT = 300
_MAX_TITLE = 1000
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*|)/>")
_OF_INTEREST = "a, area, base, frame, h1, iframe, link, meta, title, script[type*='ld+json']"
_KINDS = {"area": "a", "iframe": "frame"}
_NONE = Selectors()
_NOFOLLOW_RELS = frozenset({"nofollow", "ugc", "sponsored"})


def read_html(markup: str, url: str, encoding: str, selectors: Selectors = _NONE) -> Document:
    marked, flattened = _marked(markup)
    tree = _tree_of(marked)
    found = defaultdict(list)  # One pass over the tree finds them all.
    for node in tree.css(_OF_INTEREST):
        found[_KINDS.get(tag := node.tag or "", tag)].append(node)
    links = LinkCollector(url, base_of(url, found["base"]), encoding)
    for link in _links(found):
        links.add(*link)
        if links.is_full:
            break
    directives = Directives.ALL
    for meta in found["meta"]:
        name = meta.attrs.get("name") or meta.attrs.sget("http-equiv")
        value = meta.attrs.sget("content")
        directives |= from_meta("robots" if name.lower() == "x-robots-tag" else name, value)
        if meta.attrs.sget("http-equiv").strip().lower() == "refresh":
            links.add(refresh_target(value))
    named = (node for node in found["link"] if "href" in node.attrs)
    canonical = next((node for node in named if "canonical" in _rels(node.attrs.sget("rel"))), None)
    title_node = tree.css_first("title:not(svg *)") if found["title"] else None
    title = one_line(title_node.text())[:_MAX_TITLE] if title_node else ""
    flaw = Reason.NESTED_TOO_DEEP if flattened else None
    canonical_key = links.key_of(canonical.attrs.sget("href")) if canonical else None
    language = tree.root.attrs.get("lang") if tree.root else None
    # These are read first, because finding the main part takes the tree apart.
    frames = list(sources(found["frame"]))
    named_in_title = [line for node in found["h1"][:9] if (line := one_line(node.text())) in title]
    metadata = read_metadata(
        tree, url, title, Statements(found["meta"], found["script"]), found["h1"]
    )
    content = None
    if tree.body:
        headline = metadata.headline if found["h1"] else None
        classes = markup.count("class=")
        # A second tree is parsed, because selectolax cannot clone one with some doctypes.
        content = read_content(_tree_of(marked), title, headline, links.url_of, selectors, classes)
    main, text = main_part(tree.body) if tree.body else (None, "")
    headlines, media = highlights(main) if main else ([], [])
    return Document(
        flaw=Reason.TOO_MANY_LINKS if links.is_full else flaw,
        encoding=encoding,
        language=language,
        links=links.found(),
        malformed_links=links.malformed,
        canonical=canonical_key,
        directives=directives,
        title=title,
        text=text,
        content=content,
        **metadata._asdict(),
        headlines=tuple(filter(None, [*named_in_title, *headlines])),
        media=(*media, *frames),
        is_login_wall=is_login_wall(markup, title, text, len(found["a"])),
    )


def parse(markup: str) -> tuple[LexborHTMLParser, bool]:
    """Return the tree with its blocks marked, and whether it had to be flattened."""
    marked, flattened = _marked(markup)
    return _tree_of(marked), flattened


def _marked(markup: str) -> tuple[bytes, bool]:
    markup, flattened = flatten(markup.replace("\0", ""))  # The parser would log each NUL.
    return mark_blocks(markup).encode(errors="ignore"), flattened


def _tree_of(marked: bytes) -> LexborHTMLParser:
    tree = LexborHTMLParser(marked)
    if b'id="S:' in marked:
        _place_streamed(tree)
    return tree


def _place_streamed(tree: LexborHTMLParser) -> None:
    """Do what React's scripts do with content that is streamed after the page's shell."""
    for part in tree.css("div[hidden][id^='S:']"):
        number = part.attrs.sget("id")[2:]
        del part.attrs["hidden"]
        slots = f"template[id='B:{number}'], template[id='P:{number}']"
        if number.isalnum() and (slot := tree.css_first(slots)) and slot not in part.css(slots):
            while (
                slot.attrs.sget("id")[0] == "B"
                and (after := slot.next)
                and not after.is_comment_node
            ):
                after.decompose()  # This is the fallback that stood in for it.
            slot.replace_with(part)
            part.decompose()


def base_of(url: str, elements: list[LexborNode]) -> str:
    base = next((node for node in elements if "href" in node.attrs), None)
    return (base and try_resolve(base.attrs.sget("href"), url)) or url


def as_html(xhtml: str) -> str:
    """Close tags such as <script/>, after which an HTML parser would take the rest for text."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", xhtml)


def _links(found: Mapping[str, list[LexborNode]]) -> Iterator[tuple[str, str, bool, str]]:
    for node in found["a"]:
        attributes = node.attributes
        href = attributes.get("href")
        if href and href[0] != "#":
            rel = attributes.get("rel")
            text = one_line(node.text()) or _description(node)
            is_nofollow = bool(rel and _NOFOLLOW_RELS & _rels(rel))
            yield href, text[:_MAX_ANCHOR_TEXT], is_nofollow, cue_of(node, attributes, text)
    for node in found["frame"]:
        yield node.attrs.sget("src"), one_line(node.attrs.sget("title")), False, ""
    for node in found["link"]:
        rels = _rels(node.attrs.sget("rel"))
        if rels & PAGE_RELS and not rels & {"stylesheet", "icon"}:
            title = one_line(node.attrs.sget("title"))
            yield node.attrs.sget("href"), title, bool(rels & _NOFOLLOW_RELS), ""


def _rels(rel: str) -> set[str]:
    return set(rel.lower().replace(",", " ").split())


def _description(node: LexborNode) -> str:
    described = node.css_first("[alt]") or node
    return one_line(described.attrs.get("alt") or described.attrs.sget("title"))
