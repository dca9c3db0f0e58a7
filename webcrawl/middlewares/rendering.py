"""Pages that scripts build: what the browser makes of one is read in the place of its source."""

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from webcrawl.addon import Component
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.model import HTML_TYPES
from webcrawl.documents.read import AS_RENDERED
from webcrawl.documents.shells import is_spoilt
from webcrawl.fetch.messages import NotNowError
from webcrawl.middlewares.base import leased
from webcrawl.middlewares.reading import size_limit_of, task_for
from webcrawl.worker.glue.responses import recast
from webcrawl.worker.ticket import Ticket


class RenderingMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.worker.plan.options.render == "never":
            raise NotConfigured
        from webcrawl.worker.browser.chromium import Chromium  # it needs an extra

        self._size_limit = size_limit_of(crawler)
        self._browser = Chromium(crawler, self.worker, self._size_limit)

    @leased
    async def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        if not self._is_wanted(ticket):
            return response
        ticket.leave_turn()
        try:
            markup = await self._render(ticket)
        except Exception as error:
            if not isinstance(error, NotNowError):
                self.worker.fail(error)
            ticket.put_back()
            return request
        if markup is None:
            return response
        self.worker.counts["rendered"] += 1
        return recast(response, HtmlResponse, markup, encoding="utf-8")

    def _is_wanted(self, ticket: Ticket) -> bool:
        reading, entry = ticket.reading, ticket.entry
        is_page = entry.role is Role.PAGE and reading.document.media_type in HTML_TYPES
        is_whole = ticket.exchange and not ticket.exchange.cut_by
        is_needed = self.worker.plan.options.render == "always" or reading.is_shell
        return bool(is_page and is_whole and is_needed and entry.is_plain)

    async def _render(self, ticket: Ticket) -> bytes | None:
        source = ticket.reading
        markup, leads, is_whole, went_without = await self._browser.render(ticket)
        unbuilt = replace(source.document, links=(*source.document.links, *leads))
        ticket.reading = source._replace(
            document=unbuilt, flaw=Reason.RENDER_FAILED, is_rendered=True
        )
        if markup is None:
            return None
        body = markup.encode(errors="replace")[: self._size_limit]
        task = task_for(self.worker, ticket, AS_RENDERED, body, self._size_limit)
        reading = await self.worker.readers.read(task)
        if went_without and is_spoilt(reading.document.text, source.document.text):
            return None
        document = replace(
            reading.document,
            media_type=source.document.media_type,
            links=tuple(dict.fromkeys([*reading.document.links, *unbuilt.links])),
            canonical=reading.document.canonical or source.document.canonical,
            directives=reading.document.directives | source.document.directives,
            markup=markup,
        )
        ticket.reading = reading._replace(
            document=document,
            flaw=None if is_whole else Reason.RENDER_FAILED,
            assets=(*source.assets, *reading.assets),
            is_rendered=True,
        )
        return body
