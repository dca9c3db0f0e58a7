"""A page's content as text and as Markdown, which come from one choice of its blocks."""

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.content.blocks import HEADINGS, Block, Element
from webcrawl.documents.content.choice import Selectors, choose
from webcrawl.documents.content.inline import Resolver, as_text
from webcrawl.documents.content.markdown import Writer
from webcrawl.documents.model import Content, Document


def read_content(
    tree: LexborHTMLParser, document: Document, resolve: Resolver, selectors: Selectors
) -> Content | None:
    """Return the content of a page whose metadata the document has. This takes the tree apart."""
    if tree.body is None:
        return None
    headline = document.headline if tree.css_first("h1") else None
    outline, tidied = choose(tree, document.title, selectors)
    if selectors.repeats and not selectors.content:
        _drop_repeats(outline.blocks, selectors.repeats)
    kept = [block for block in outline.blocks if block.is_kept]
    shown = _around([*kept, *(picture for picture in outline.pictures if picture.is_kept)])
    markdown = Writer(resolve, tidied.footnotes, shown).markdown_of(outline.root)
    has_headline = any(b.element.tag == "h1" or b.text == headline for b in kept[:30])
    if headline and kept and not (has_headline or selectors.content or selectors.drop):
        markdown = f"# {as_text(headline)}\n\n{markdown}"
    return Content("\n".join(block.text for block in kept), markdown)


def _drop_repeats(blocks: list[Block], repeats: frozenset[str]) -> None:
    """Drop a site's boilerplate, unless it is all that a page has. Its structure stays whole."""
    kept = [block for block in blocks if block.is_kept]
    if any(block.text not in repeats for block in kept):
        for block in kept:
            is_structure = block.is_code or block.element.tag in (*HEADINGS, "th", "td", "dt")
            block.is_kept = is_structure or block.text not in repeats


def _around(blocks: list[Block]) -> set[Element]:
    elements: set[Element] = set()
    for block in blocks:
        element: Element | None = block.element
        while element and element not in elements:
            elements.add(element)
            element = element.parent
    return elements
