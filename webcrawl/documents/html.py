"""The reader for HTML, on a parser that follows the HTML standard."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.core.outcomes import Reason
from webcrawl.documents.cues import cue_of
from webcrawl.documents.directives import Directives, from_meta
from webcrawl.documents.highlights import highlights, sources
from webcrawl.documents.links import PAGE_RELS, LinkCollector, refresh_target
from webcrawl.documents.logins import is_login_wall
from webcrawl.documents.main_text import main_part, mark_blocks, one_line
from webcrawl.documents.model import Document
from webcrawl.documents.nesting import flatten
from webcrawl.urls.resolve import try_resolve

_MAX_ANCHOR_TEXT = 300
_MAX_TITLE = 1000
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*|)/>")
_OF_INTEREST = "a, area, base, frame, h1, iframe, link, meta, title"
_KINDS = {"area": "a", "iframe": "frame"}
_NOFOLLOW_RELS = frozenset({"nofollow", "ugc", "sponsored"})


def read_html(markup: str, url: str, encoding: str) -> Document:
    tree, flattened = parse(markup)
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
        content = meta.attrs.sget("content")
        directives |= from_meta("robots" if name.lower() == "x-robots-tag" else name, content)
        if meta.attrs.sget("http-equiv").strip().lower() == "refresh":
            links.add(refresh_target(content))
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
        headlines=tuple(filter(None, [*named_in_title, *headlines])),
        media=(*media, *frames),
        is_login_wall=is_login_wall(markup, title, text, len(found["a"])),
    )


def parse(markup: str) -> tuple[LexborHTMLParser, bool]:
    """Return the tree with its blocks marked, and whether it had to be flattened."""
    markup, flattened = flatten(markup.replace("\0", ""))  # The parser would log each NUL.
    return LexborHTMLParser(mark_blocks(markup)), flattened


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
