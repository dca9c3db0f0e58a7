"""Reading each response once, in a helper process, for all that comes after."""

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse

from webcrawl.addon import Component
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents import media
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Head, NotNowError
from webcrawl.middlewares.base import leased, refusal
from webcrawl.policy.admission import type_wanted
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.worker.glue.responses import recast, typed
from webcrawl.worker.readers import Reading, Task
from webcrawl.worker.ticket import Ticket
from webcrawl.worker.worker import Worker

_LARGEST_ERROR_PAGE = 4 * 1024**2  # it is unpacked in the reactor


class ReadingMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._size_limit = size_limit_of(crawler)

    @leased
    async def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        exchange = ticket.exchange
        if exchange is None or not ticket.is_open:
            return response
        if ticket.entry.role is Role.CHECK:  # its status is all that was wanted
            ticket.record(ticket.visit())
            return request
        if not 200 <= response.status < 300:
            codings = exchange.head.tokens("content-encoding")
            return typed(response, unpack(response.body, codings, _LARGEST_ERROR_PAGE)[0])
        if exchange.cut_by is Reason.MEDIA_TYPE:
            raise refusal(ticket, Reason.MEDIA_TYPE, exchange.head.media_type)
        entry = ticket.entry
        task = task_for(self.worker, ticket, exchange.head, exchange.body, self._size_limit)
        label = exchange.head.media_type
        is_slow = media.may_be_slow(label, exchange.body) or label in (task.converters or ())
        is_slow = is_slow or (media.is_xml(label) and entry.role is Role.PAGE)
        try:
            pool = self.worker.converters if is_slow else self.worker.readers
            ticket.reading = await pool.read(task)
        except Exception as error:
            if not isinstance(error, NotNowError):
                self.worker.fail(error)
            ticket.put_back()
            return request
        document = ticket.reading.document
        if document.malformed_links:
            self.worker.counts["malformed_links"] += document.malformed_links
        if not self.worker.plan.manifest.own_spider:
            ticket.entry = self._as_what_it_is(entry, document)
        if ticket.entry.role is Role.PAGE and not type_wanted(
            ticket.options.types, document.media_type
        ):
            ticket.refuse(Reason.MEDIA_TYPE, document.media_type)  # its links are still followed
        return _as_read(response, ticket.reading)

    def _as_what_it_is(self, entry: Entry, document: Document) -> Entry:
        """Content decides what is a sitemap. But the home page at /sitemap.xml is only a miss."""
        if entry.role is Role.ASSET:
            return entry
        if document.listings is not None:
            return replace(entry, role=Role.SITEMAP)
        if entry.role is Role.SITEMAP and document.media_type in HTML_TYPES:
            page = replace(entry, role=Role.PAGE)
            if not entry.key.endswith("/sitemap.xml") and not self.worker.plan.admission.refusal(
                page
            ):
                return page
        return entry


def size_limit_of(crawler: Crawler) -> int:
    return crawler.settings.getint("DOWNLOAD_MAXSIZE") or 2**30


def task_for(worker: Worker, ticket: Ticket, head: Head, body: bytes, size_limit: int) -> Task:
    entry, plan, focus, history = (
        ticket.entry,
        worker.plan,
        worker.prioritizer.focus,
        ticket.entry.own_history,
    )
    return Task(
        *(entry.url, head, body, entry.key, entry.may_be_sitemap),
        *(Similarity.of(plan.tuning), size_limit, plan.tuning.read_timeout),
        topic=focus.examples.topic if focus else None,
        is_example=bool(entry.example),
        looks_for_spam=plan.tuning.demote_spam,
        digest=history.digest if history else None,
        outline=history.outline if history else "",
        wants_assets=plan.options.assets,
        looks_for_shell=plan.options.render == "auto",
        converters=plan.tuning.converters,
        schemes=plan.manifest.schemes,
    )


def _as_read(response: Response, reading: Reading) -> Response:
    """The response unpacked and decoded as we read it, for callbacks that use selectors."""
    document = reading.document
    body = response.body if reading.content is None else reading.content
    if document.encoding is None:
        return typed(response, body)
    kind = HtmlResponse if document.media_type in HTML_TYPES else TextResponse
    if reading.content is not None:
        response.headers.pop(b"Content-Encoding", None)
    return recast(response, kind, body, encoding=document.encoding)
