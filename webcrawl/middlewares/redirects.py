"""Redirects: each hop is recorded, and its target is admitted and paced like any link."""

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.frontier.entry import Entry
from webcrawl.middlewares.base import leased
from webcrawl.outcomes import Outcome, Reason
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import try_resolve
from webcrawl.worker.ticket import Ticket


class RedirectMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._max_hops = crawler.settings.getint("REDIRECT_MAX_TIMES")

    @leased
    def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        location = ticket.exchange.head.location if ticket.exchange else None
        if location is None or not ticket.is_open:
            return response
        target = try_resolve(location, request.url)
        if target is None:
            raise _failed(ticket, Reason.BAD_REDIRECT, f"Location: {location[:200]!a}")
        if len(ticket.entry.chain) >= self._max_hops:
            first = ticket.entry.chain[0] if ticket.entry.chain else request.url
            raise _failed(ticket, Reason.REDIRECT_LOOP, f"{self._max_hops} hops from {first}")
        ticket.record(replace(ticket.visit(), outcome=Outcome.REDIRECT, location=target))
        hop = _hop(ticket.entry, target)
        if self.worker.admits(hop):
            self.worker.offer(self.worker.plan.admission.rooted(hop))
        return request


def _hop(source: Entry, target: str) -> Entry:
    key, chain = canonical_key(target), (*source.chain, source.key)
    salt = str(source.id) if key in chain else ""  # lets it past the seen set, once
    return replace(
        source,
        url=target,
        key=key,
        parent=source.url,
        chain=chain,
        salt=salt,
        attempts=0,
        last_try=False,
    )


def _failed(ticket: Ticket, reason: Reason, detail: str) -> IgnoreRequest:
    ticket.record(ticket.failure(reason, detail))
    return IgnoreRequest(f"{reason}: {detail}")
