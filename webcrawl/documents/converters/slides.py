"""The converter for PowerPoint's XML format."""

import io
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from pptx import Presentation

from webcrawl.documents.converters.base import element, link, package, table, title_of


def convert(content: bytes) -> Iterator[str]:
    yield title_of(package(content))
    for slide in Presentation(io.BytesIO(content)).slides:
        heading = slide.shapes.title
        yield element("h2", heading.text_frame.text) if heading else ""
        yield from _shapes(shape for shape in slide.shapes if shape != heading)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield f"<blockquote>{''.join(_paragraphs(notes))}</blockquote>"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):  # The shape is a group.
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from table([cell.text for cell in row.cells] for row in shape.table.rows)
        elif shape.has_text_frame:
            yield from _paragraphs(shape.text_frame)


def _paragraphs(frame: Any) -> Iterator[str]:
    for paragraph in frame.paragraphs:
        markup = escape(paragraph.text)
        for run in (run for run in paragraph.runs if run.text and run.hyperlink.address):
            markup = markup.replace(escape(run.text), link(run.hyperlink.address, run.text), 1)
        yield f"<p>{markup}</p>"
