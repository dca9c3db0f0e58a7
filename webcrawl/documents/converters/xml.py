"""The converter for XML of any vocabulary.

It keeps the text, and takes titles and links from the names of elements and attributes.
"""

from collections.abc import Iterator
from html import escape

from lxml import etree

from webcrawl.core.outcomes import Reason
from webcrawl.documents.converters.base import ConversionError, element, link

_HEADINGS = ("title", "heading", "head")
_TARGETS = ("href", "url")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def convert(content: bytes) -> Iterator[str]:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, recover=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(content, parser)
    if root is None:
        raise ConversionError(Reason.DAMAGED)
    yield f'<html lang="{escape(root.get(_LANGUAGE, ""))}">'
    yield from _blocks(root)
    for node in root.iter(etree.Element):
        targets = (value for name, value in node.items() if _local(name) in _TARGETS)
        yield from map(link, targets)
    if parser.error_log.filter_types([etree.ErrorTypes.ERR_TAG_NOT_FINISHED]):
        raise ConversionError(Reason.DAMAGED)


def _blocks(node: etree._Element) -> Iterator[str]:
    """Yield a block for each element that has text of its own. The parser bounds the depth."""
    if any(text and text.strip() for text in (node.text, *(child.tail for child in node))):
        tag = "h2" if _local(node.tag) in _HEADINGS else "p"
        yield element(tag, etree.tostring(node, method="text", encoding=str, with_tail=False))
    else:
        for child in node.iterchildren(etree.Element):
            yield from _blocks(child)


def _local(name: object) -> str:
    return str(name).rpartition("}")[2].lower()
