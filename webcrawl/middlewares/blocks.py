"""The hosts and patterns that the operator has blocked."""

from scrapy import Request

from webcrawl.addon import Component
from webcrawl.core.outcomes import Reason, Role
from webcrawl.middlewares.base import leased, refusal
from webcrawl.worker.ticket import Ticket


class BlockMiddleware(Component):
    @leased
    def process_request(self, ticket: Ticket, request: Request) -> None:
        block = self.worker.operator.controls.block_on(ticket.entry.url)
        if block and ticket.entry.role is not Role.ROBOTS:  # another host may be waiting for that
            raise refusal(ticket, Reason.BLOCKED, block)
