"""A page as a program gets it, and reading one without a crawl."""

import time
from dataclasses import dataclass

from webcrawl import items
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Outcome
from webcrawl.core.times import iso_time
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.content.inline import of_text
from webcrawl.documents.read import read as read_document
from webcrawl.fetch.messages import Head
from webcrawl.options.arguments import parse_options
from webcrawl.repository.page import metadata_of
from webcrawl.results.option_types import whole_url


@dataclass
class Page(items.Page):
    """A page with the fields of an export, and its main content as Markdown."""

    markdown: str | None = None


def read(
    body: bytes | str,
    url: str = "https://example.invalid/",
    content_type: str | None = None,
    *,
    content: str | None = None,
    drop: str | None = None,
) -> Page:
    """Read HTML or any other document as a crawl would, with no request.

    Links are resolved against `url`. Without a `content_type`, the body shows what it is.
    `content` and `drop` are CSS selectors that overrule the choice of the main content.
    """
    if not isinstance(body, bytes | bytearray | memoryview | str):
        raise TypeError(f"body must be bytes or a string, and not {type(body).__name__}.")
    if content_type and not (str(content_type).isprintable() and "/" in str(content_type)):
        raise UserError(
            f"content_type={content_type!r} cannot be used. Give one such as text/html."
        )
    if isinstance(body, str):
        body = body.encode(errors="replace")
        content_type = f"{(content_type or 'text/html').partition(';')[0]}; charset=utf-8"
    url, selectors = whole_url(url), Selectors(**parse_options({"content": content, "drop": drop}))
    head = Head(b"", "HTTP/1.1", 200, {"content-type": [content_type]} if content_type else {})
    document = read_document(url, head, bytes(body), selectors=selectors, extract_only=True)
    text, kind = document.main_text, document.media_type
    return Page(
        *(url, Outcome.STORED.value, head.status, kind, 0, None, iso_time(time.time())),
        title=document.title or None,
        text=text,
        reason=document.flaw and document.flaw.value,
        language=document.language,
        canonical=document.canonical,
        markdown=document.content.markdown if document.content else of_text(text, kind),
        **metadata_of(document),
    )
