"""The converter for Markdown, with GitHub's tables. Any HTML in it is taken as text."""

import re

from markdown_it import MarkdownIt

from webcrawl.documents.charset import decode

_FRONT_MATTER = re.compile(r"\A---\r?\n(?:[\w-]+:.*\n(?:[ \t].*\n)*)+---\r?\n")


def convert(content: bytes) -> str:
    text = _FRONT_MATTER.sub("", decode(content, None, markup=False)[0])
    return str(MarkdownIt("js-default").render(text))
