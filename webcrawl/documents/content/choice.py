"""Choosing a page's content: by the user's selectors, by its generator's, by rules, or by a model.

The model is for the pages of the open web, whose markup cannot be trusted. A page with few blocks
or hardly any classes is unlike those that it learnt from, and has little to remove, so rules
do.
"""

from collections.abc import Container
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.content.blocks import HEADINGS, Block, Element, Outline
from webcrawl.documents.content.markdown import is_data
from webcrawl.documents.content.tidying import Tidied, ancestry
from webcrawl.documents.main_text import main_part, remove

_FEWEST_BLOCKS, _MOST_BLOCKS = 20, 5000
_FEWEST_CLASSES = 12
_THRESHOLD = 0.35  # A block that is lost costs more than one too many.
_MOST_OF_A_TABLE, _MOST_OF_A_LIST = 1 / 3, 0.7
_MENUS = "nav, [role=navigation], [role=menu], [role=menubar], [role=contentinfo]"
# These hold the content in the pages of MediaWiki, DokuWiki, MkDocs, Sphinx, Docusaurus, docsify,
# cgit, Gitea, Trac, AsciiDoc and DocBook.
_OF_GENERATORS = """#mw-content-text, #dokuwiki__content .page, .md-content__inner,
    div.body[role=main], .rst-content > [role=main], .theme-doc-markdown, .markdown-section,
    #cgit > .content, .file-view, body.manpage, #content.ticket, .issue-content-left,
    body.article > #content, body > :is(.sect1, .refentry, .chapter, .appendix)"""


class Selectors(NamedTuple):
    """The user's CSS selectors for where the content is, and what to leave out of it."""

    content: str | None = None
    drop: str | None = None
    repeats: frozenset[str] = frozenset()  # These lines stand on most pages of the site.


def choose(tree: LexborHTMLParser, title: str, selectors: Selectors) -> tuple[Outline, Tidied]:
    """Return the outline of a page, with the blocks of its content marked."""
    body = tree.body
    assert body is not None
    if selectors.drop:
        remove([node for node in _outermost(body.css(selectors.drop)) if node.tag != "body"])
    tidied = Tidied(body)
    if selectors.content and (named := _outermost(tree.css(selectors.content))):
        return Outline(named, tidied.verbatim), tidied
    if len(generated := body.css(_OF_GENERATORS)) == 1:
        remove([node for node in generated[0].css("nav, form") if not node.css_first("table, h2")])
        if (outline := Outline(generated, tidied.verbatim)).blocks:
            return outline, tidied
    if len(body.css("[class]")) >= _FEWEST_CLASSES:
        outline = outline_for_model(body, tidied)
        if _FEWEST_BLOCKS <= len(outline.blocks) <= _MOST_BLOCKS and _by_model(outline, title):
            _complete(outline, tidied.footnotes)
            return outline, tidied
    return Outline([main_part(body, flatten=False)[0]], tidied.verbatim), tidied


def outline_for_model(body: LexborNode, tidied: Tidied) -> Outline:
    """Return a page's outline without its menus, which would take half of the time to read."""
    menus = dict.fromkeys(body.css(_MENUS))
    remove([node for node in menus if not node.css_first("h1, main, article, [role=main]")])
    return Outline([body], tidied.verbatim)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    chosen = {node.mem_id: node for node in nodes}
    return [node for node in chosen.values() if chosen.keys().isdisjoint(ancestry(node.parent))]


def _by_model(outline: Outline, title: str) -> bool:
    """Mark the blocks as the model says, and return whether it has kept any."""
    # Whatever only reads jobs does without NumPy.
    from webcrawl.documents.content.features import features_of
    from webcrawl.documents.content.network import chances, shipped

    found = chances(shipped(), features_of(outline, title))
    threshold = min(_THRESHOLD, found.max() / 2)
    for block, chance in zip(outline.blocks, found.tolist(), strict=True):
        block.is_kept = chance > threshold
    return any(block.is_kept for block in outline.blocks)


def _complete(outline: Outline, footnotes: Container[int]) -> None:
    """Keep what goes with the kept blocks: the rest of a table or list, code, headings, images."""
    blocks = outline.blocks
    stack = [outline.root]
    while stack:
        element = stack.pop()
        own = blocks[element.start : element.end]
        if element.tag == "table" and own and is_data(element):
            _mark(own, _share_kept(own) > _MOST_OF_A_TABLE)
        elif (element.tag in ("ul", "ol") and _share_kept(own) > _MOST_OF_A_LIST) or (
            footnotes and element.node.mem_id in footnotes
        ):
            _mark(own, True)
        else:
            stack += [item for item in element.items if isinstance(item, Element)]
    for before, block, after in zip(blocks, blocks[1:], blocks[2:], strict=False):
        if block.is_code:
            block.is_kept |= before.is_kept or after.is_kept
        elif block.element.tag in HEADINGS:
            block.is_kept |= before.is_kept and after.is_kept
    kept = [block for block in blocks if block.is_kept]
    while (
        len(kept) > 1
        and kept[-1].element.tag in HEADINGS[1:]
        and kept[-2].element.tag not in HEADINGS
    ):
        kept.pop().is_kept = False  # What stood under it was dropped.
    for picture in outline.pictures:
        near = blocks[max(picture.place - 1, 0) : picture.place + 1]
        holder = picture.element
        while holder.parent and holder.end - holder.start < 2:
            holder = holder.parent
        inside = [block for block in near if holder.start <= block.place < holder.end]
        picture.is_kept = any(block.is_kept for block in inside)


def _share_kept(blocks: list[Block]) -> float:
    return sum(len(b.text) for b in blocks if b.is_kept) / (sum(len(b.text) for b in blocks) or 1)


def _mark(blocks: list[Block], is_kept: bool) -> None:
    for block in blocks:
        block.is_kept = is_kept
