"""Queueing what an archived page, or a style sheet, needs in order to be shown."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.containers import Recent
from webcrawl.documents.directives import Directives
from webcrawl.middlewares.base import leased
from webcrawl.worker.resources import asset_entries
from webcrawl.worker.ticket import Ticket

_NOT_ARCHIVED = Directives.NOINDEX | Directives.NOARCHIVE


class AssetMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.worker.plan.options.assets:
            raise NotConfigured
        self._offered: Recent[str, None] = Recent(20_000)

    @leased
    def process_response(self, ticket: Ticket, request: Request, response: Response) -> Response:
        if ticket.is_open and not ticket.restrictions & _NOT_ARCHIVED:
            for entry in asset_entries(ticket.entry, ticket.reading.assets):
                is_known = entry.key in self._offered or self.worker.subresources.has_answered(
                    entry
                )
                if not is_known and self.worker.admits(entry):
                    self.worker.offer(entry)
                    self._offered[entry.key] = None
        return response
