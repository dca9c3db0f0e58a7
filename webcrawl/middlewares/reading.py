"""Parsing: each response is read once, in a helper process, for all that comes after."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse
from selectolax.lexbor import LexborHTMLParser

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.documents.notices import is_challenge
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Head, NotNowError
from webcrawl.middlewares.base import AfterFetch, Step
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import role_by_content
from webcrawl.worker.flow.decisions import Keep, PutBack, Refuse
from webcrawl.worker.flow.stages import NOTHING_READ, Fetched
from webcrawl.worker.glue.responses import recast, typed
from webcrawl.worker.parsing.messages import Reading
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.plan import Plan

_LARGEST_ERROR_PAGE = 4 * 1024**2  # An error page is unpacked in the reactor.
_LARGEST_CHALLENGE = 64 * 1024
_OF_CHALLENGES = (403, 405, 429, 503)


@dataclass(eq=False)
class ReadingMiddleware(AfterFetch):
    plan: Plan
    parser: Parser
    counts: Counter[str]
    fail: Callable[[Exception], None]

    async def after_fetch(self, page: Fetched, request: Request, response: Response) -> Step:
        head = page.exchange.head
        if page.entry.role is Role.CHECK:  # Its status is all that was wanted.
            return Keep(page.visit())
        if not 200 <= response.status < 300:
            body = unpack(response.body, head.tokens("content-encoding"), _LARGEST_ERROR_PAGE)[0]
            return page.parsed(_of_error(head, body)), typed(response, body)
        if page.exchange.cut_by is Reason.MEDIA_TYPE:
            return Refuse(Reason.MEDIA_TYPE, head.media_type)
        try:
            reading = await self.parser.parse(page.entry, head, page.exchange.body)
        except Exception as error:
            if not isinstance(error, NotNowError):
                self.fail(error)
            return PutBack()
        if malformed := reading.document.malformed_links:
            self.counts["malformed_links"] += malformed
        if (role := self._role_of(page.entry, reading.document)) is not page.entry.role:
            page = replace(page, entry=replace(page.entry, role=role))
        return page.parsed(reading), _as_read(response, reading)

    def _role_of(self, entry: Entry, document: Document) -> Role:
        if self.plan.manifest.own_spider:
            return entry.role
        return role_by_content(entry, document, lambda page: not self.plan.admission.refusal(page))


def _of_error(head: Head, body: bytes) -> Reading:
    """Return the reading of an error page, which tells only whether it is a challenge."""
    if head.status not in _OF_CHALLENGES or head.media_type not in HTML_TYPES:
        return NOTHING_READ
    tree = LexborHTMLParser(body[:_LARGEST_CHALLENGE])
    tree.strip_tags(["script", "style"])
    title, text = (n.text(separator=" ") if n else "" for n in (tree.css_first("title"), tree.body))
    return NOTHING_READ._replace(is_challenge=is_challenge(title.strip(), " ".join(text.split())))


def _as_read(response: Response, reading: Reading) -> Response:
    """Return the response unpacked and decoded as we read it, for callbacks that use selectors."""
    document = reading.document
    body = response.body if reading.content is None else reading.content
    if document.encoding is None:
        return typed(response, body)
    kind = HtmlResponse if document.media_type in HTML_TYPES else TextResponse
    if reading.content is not None:
        response.headers.pop(b"Content-Encoding", None)
    return recast(response, kind, body, encoding=document.encoding)
