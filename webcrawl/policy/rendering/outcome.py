"""What the browser has made of a page, and the document that this gives with the page's source."""

from dataclasses import replace
from typing import NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.documents.model import Document, Link
from webcrawl.policy.rendering.chapters import with_chapters
from webcrawl.urls.routes import has_route, resolve_with_route, without_route
from webcrawl.urls.session_ids import key_alone


class Rendering(NamedTuple):
    markup: str | None = None  # It is None if the page never showed its content.
    trouble: str | None = None  # This tells why the markup is missing or may not be whole.
    leads: tuple[str, ...] = ()  # Its scripts went to these addresses, or tried to.
    has_more: bool = False  # It still brought more when a bound was reached.
    lack: str | None = None  # This tells of something that it asked for and did not get.
    was_held_back: bool = False  # A POST of its own was not sent, and the user may yet allow it.
    screenshot: bytes | None = None

    def links(self, key: str) -> list[Link]:
        """Return the leads as the links of the page that has this key."""
        urls = filter(None, map(resolve_with_route, self.leads))
        return [Link(url, other) for url in urls if (other := key_alone(url)) != key]

    def joined(self, key: str, source: Document, built: Document, *, is_shell: bool) -> Document:
        """Return the document that was built, with what only its source or its scripts told."""
        shown = with_chapters(built.links) if is_shell else built.links
        canonical = built.canonical or source.canonical
        return replace(
            built,
            media_type=source.media_type,
            links=tuple(dict.fromkeys((*shown, *source.links, *self.links(key)))),
            # One that all routes share says nothing about any of them.
            canonical=None if has_route(key) and canonical == without_route(key) else canonical,
            directives=built.directives | source.directives,
            markup=self.markup,
            flaw=Reason.MORE_TO_SHOW if self.has_more else built.flaw,
        )
