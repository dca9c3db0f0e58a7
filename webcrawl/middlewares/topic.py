"""A crawl with a topic: its examples go before all else, and a barren host is given up."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.addon import Component
from webcrawl.core.outcomes import RESOURCES, Reason, Role
from webcrawl.frontier.ordering import is_start
from webcrawl.middlewares.base import leased, refusal
from webcrawl.worker.ticket import Ticket

_POLL = 0.1


class TopicMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.worker.prioritizer.focus is None:
            raise NotConfigured
        self._focus = self.worker.prioritizer.focus

    @leased
    def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        entry = ticket.entry
        if entry.role is Role.ROBOTS or entry.example:
            return None
        if not self._focus.is_ready:
            ticket.release(_POLL)
            ticket.put_back()
            return request
        is_exempt = is_start(entry) or entry.own_history or entry.role in RESOURCES
        if not is_exempt and (evidence := self._focus.barren(entry, ticket.origin.host)):
            raise refusal(ticket, Reason.BARREN_HOST, evidence)
        return None
