"""The converter for Word's XML format."""

import io
from collections.abc import Iterator

import mammoth

from webcrawl.documents.converters.base import package, title_of

_STYLES = "p[style-name='Title'] => h1:fresh"


def convert(content: bytes) -> Iterator[str]:
    yield title_of(package(content))
    yield mammoth.convert_to_html(
        io.BytesIO(content),
        style_map=_STYLES,
        include_embedded_style_map=False,  # Such a map could name any tag.
        convert_image=lambda image: [],
    ).value
