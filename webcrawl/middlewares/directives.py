"""Robots meta tags and X-Robots-Tag: obeyed, or on the user's own hosts only recorded."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.directives import Directives, from_headers
from webcrawl.fetch.messages import Exchange
from webcrawl.middlewares.base import leased
from webcrawl.worker.ticket import Ticket

_REMARKS = {
    Directives.NOINDEX: Reason.NOINDEX,
    Directives.NOARCHIVE: Reason.NOARCHIVE,
    Directives.NOFOLLOW: Reason.NOFOLLOW,
}


class DirectivesMiddleware(Component):
    @leased
    async def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        if ticket.entry.role is Role.ROBOTS:  # this is the last of ours, and no spider wants it
            return request
        if ticket.entry.role is Role.PAGE and ticket.exchange and ticket.is_open:
            self._apply(ticket, ticket.exchange)
        await self.worker.prioritizer.weigh_ahead(ticket)  # now that its nofollow is known
        return response

    def _apply(self, ticket: Ticket, exchange: Exchange) -> None:
        in_headers = from_headers(exchange.head.all("x-robots-tag"))
        directives = ticket.reading.document.directives | in_headers
        if directives and ticket.is_own:
            ticket.remark = ticket.remark or next(r for d, r in _REMARKS.items() if d in directives)
        else:
            ticket.restrictions = directives
