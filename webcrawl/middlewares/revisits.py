"""Revisits: conditional requests, and an early end for a response that is the same as before."""

from dataclasses import replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.outcomes import Outcome
from webcrawl.documents.directives import from_headers
from webcrawl.frontier.revisits import is_watched, revision_key
from webcrawl.middlewares.base import leased, refusal
from webcrawl.options.arguments import Refresh
from webcrawl.policy.duplicates.signature import checksum
from webcrawl.policy.revisits.history import History
from webcrawl.worker.ticket import Ticket


class RevisitMiddleware(Component):
    @leased
    def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        entry, history = ticket.entry, ticket.entry.own_history
        if history is None or ticket.probe:
            return None
        if not entry.chain and self._is_called_off(ticket, history):
            ticket.schedule(history._replace(hastened=False))
            return request
        if entry.depth and (reason := self.worker.plan.admission.refusal(entry)):
            raise refusal(ticket, reason)
        if ticket.origin.host.read(revision_key(entry)):  # what the catalogue holds is not known
            ticket.entry = replace(
                entry, history=history._replace(validators=None, digest=0, outline="")
            )
        elif validators := history.validators:
            fields = {"If-None-Match": validators.etag, "If-Modified-Since": validators.modified}
            request.headers.update({n: v.encode("latin-1") for n, v in fields.items() if v})
        return None

    def _is_called_off(self, ticket: Ticket, history: History) -> bool:
        """By the user, or because the date that brought it forward is no longer believed."""
        refresher, now = self.worker.refresher, self.worker.dispatcher.now()
        if self.worker.plan.refresh == Refresh.OFF and not refresher.run.is_open:
            return True
        if not history.hastened or refresher.run.mode == Refresh.ALL:
            return False
        due = refresher.policy.due(
            history._replace(hastened=False), watched=is_watched(ticket.entry)
        )
        return due > now and not ticket.origin.credit.is_good(now, refresher.policy.ceiling)

    @leased
    def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        history, exchange = ticket.entry.own_history, ticket.exchange
        if not (history and history.validators and exchange and ticket.is_open):
            return response
        is_whole = response.status == 200 and not exchange.cut_by
        if response.status != 304 and not (
            is_whole and checksum(exchange.body) == history.validators.body
        ):
            return response
        # Only a page without directives has validators, so any that come now are new.
        if ticket.is_own or not from_headers(exchange.head.all("x-robots-tag")):
            ticket.record(replace(ticket.visit(), outcome=Outcome.CONFIRMED))
        elif is_whole:
            return response
        else:
            ticket.defer(replace(ticket.entry, history=history._replace(validators=None)), 0)
        return request
