"""The reader for HTML, on a parser that follows the HTML standard."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.core.outcomes import Reason
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.content.reading import read_content
from webcrawl.documents.content.tidying import ancestry
from webcrawl.documents.cues import cue_of
from webcrawl.documents.directives import Directives, from_meta
from webcrawl.documents.highlights import highlights, sources
from webcrawl.documents.links import PAGE_RELS, LinkCollector, refresh_target
from webcrawl.documents.logins import is_login_wall
from webcrawl.documents.main_text import main_part, mark_blocks, one_line, remove
from webcrawl.documents.metadata.reading import read_metadata
from webcrawl.documents.metadata.sources import Statements
from webcrawl.documents.model import Document
from webcrawl.documents.nesting import flatten
from webcrawl.urls.resolve import try_resolve

logger = logging.getLogger(__name__)

_MAX_ANCHOR_TEXT = 300
_MAX_TITLE = 1000
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*|)/>")
_OF_CONTENT = "base, h1, link, meta, title, script[type*='ld+json']"
_OF_LINKS = "a, area, frame, iframe"
_KINDS = {"area": "a", "iframe": "frame"}
_Found = Mapping[str, list[LexborNode]]
_NONE = Selectors()
_NOFOLLOW_RELS = frozenset({"nofollow", "ugc", "sponsored"})


def read_html(
    markup: str, url: str, encoding: str, selectors: Selectors = _NONE, keeps_routes: bool = False
) -> Document:
    """Return all that a crawl needs of a page."""
    marked, flattened = _marked(markup)
    tree = _tree_of(marked)
    found = _found_in(tree, f"{_OF_CONTENT}, {_OF_LINKS}")
    links = LinkCollector(url, base_of(url, found["base"]), encoding, keeps_routes=keeps_routes)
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
    document = _described(tree, url, found, links)
    title, flaw = document.title, Reason.NESTED_TOO_DEEP if flattened else None
    # These are read first, because finding the main part takes the tree apart.
    frames = list(sources(found["frame"]))
    named_in_title = [line for node in found["h1"][:9] if (line := one_line(node.text())) in title]
    main, text = main_part(tree.body) if tree.body else (None, "")
    headlines, media = highlights(main) if main else ([], [])
    try:  # A second tree is parsed, because selectolax cannot clone one with some doctypes.
        content = read_content(_tree_of(marked), document, links.url_of, selectors)
    except Exception as error:  # A page must not lose its links for this, and it has its `text`.
        logger.warning("The content of %s could not be chosen: %r", url, error)
        content = None
    return replace(
        document,
        flaw=Reason.TOO_MANY_LINKS if links.is_full else flaw,
        encoding=encoding,
        links=links.found(),
        malformed_links=links.malformed,
        directives=directives,
        text=text,
        content=content,
        headlines=tuple(filter(None, [*named_in_title, *headlines])),
        media=(*media, *frames),
        is_login_wall=is_login_wall(markup, title, text, len(found["a"])),
    )


def extract_html(
    markup: str, url: str, encoding: str, selectors: Selectors, keeps_routes: bool
) -> Document:
    """Return only a page's metadata and content, which takes less time than `read_html`."""
    tree = parse(markup)[0]
    found = _found_in(tree, _OF_CONTENT)
    links = LinkCollector(url, base_of(url, found["base"]), encoding, keeps_routes=keeps_routes)
    document = _described(tree, url, found, links)
    return replace(document, content=read_content(tree, document, links.url_of, selectors))


def _found_in(tree: LexborHTMLParser, selector: str) -> _Found:
    """Return the elements that match, by their kinds. One pass over the tree finds them all."""
    found = defaultdict(list)
    for node in tree.css(selector):
        found[_KINDS.get(tag := node.tag or "", tag)].append(node)
    return found


def _described(tree: LexborHTMLParser, url: str, found: _Found, links: LinkCollector) -> Document:
    """Return a document with what the page says about itself."""
    named = (node for node in found["link"] if "href" in node.attrs)
    canonical = next((node for node in named if "canonical" in _rels(node.attrs.sget("rel"))), None)
    title_node = tree.css_first("title:not(svg *)") if found["title"] else None
    title = one_line(title_node.text())[:_MAX_TITLE] if title_node else ""
    said = Statements(found["meta"], found["script"])
    return Document(
        language=tree.root.attrs.get("lang") if tree.root else None,
        canonical=links.key_of(canonical.attrs.sget("href")) if canonical else None,
        title=title,
        **read_metadata(tree, url, title, said, found["h1"])._asdict(),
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
    slots = {node.attrs.sget("id"): node for node in tree.css("template[id]")}
    # The last go first, since a part may hold the slots of later ones, and is moved as a copy.
    for part in reversed(tree.css("div[hidden][id^='S:']")):
        number = part.attrs.sget("id")[2:]
        del part.attrs["hidden"]
        slot = (replaces := slots.pop(f"B:{number}", None)) or slots.pop(f"P:{number}", None)
        if slot and part.mem_id not in ancestry(slot):
            while replaces and (after := slot.next) and not after.is_comment_node:
                remove([after])  # This is the fallback that stood in for it.
            slot.replace_with(part)
            remove([part])


def base_of(url: str, elements: list[LexborNode]) -> str:
    base = next((node for node in elements if "href" in node.attrs), None)
    return (base and try_resolve(base.attrs.sget("href"), url)) or url


def as_html(xhtml: str) -> str:
    """Close tags such as <script/>, after which an HTML parser would take the rest for text."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", xhtml)


def _links(found: _Found) -> Iterator[tuple[str, str, bool, str]]:
    for node in found["a"]:
        attributes = node.attributes
        href = attributes.get("href")
        if href and (href[0] != "#" or href[1:2] in ("/", "!")):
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
