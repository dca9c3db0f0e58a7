"""Pacing: tell the frontier, as soon as a response is in, when its host may be asked again."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.outcomes import Reason, Role
from webcrawl.fetch.messages import NotNowError
from webcrawl.frontier.host import RETRY_KEY
from webcrawl.frontier.origin import crawl_delay
from webcrawl.middlewares.base import leased
from webcrawl.policy.politeness.failures import Trouble, trouble_with
from webcrawl.policy.politeness.pacing import asks_too_much, pace, retry_after
from webcrawl.worker.ticket import Ticket

_SHORT_WAIT = 0.05
_CLOCK_LAG = 0.1  # our idea of the store's time is behind by as long as its last answer took


class PacingMiddleware(Component):
    @leased
    def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        """Put back a lease that the host's budget, or news since its grant, has overtaken."""
        host, now = ticket.origin.host, self.worker.dispatcher.now()
        is_new_page = ticket.entry.role is Role.PAGE and not ticket.entry.own_history
        budget = ticket.options.max_pages_per_host if is_new_page else None
        usual = self._pace(ticket, 0.0)
        slots = self._slots(ticket, usual)
        due = max(host.not_before, host.read(RETRY_KEY) or 0.0)
        due = max(due, 0.0 if ticket.is_own else ticket.origin.crawl_delay_ends)
        if budget and ticket.lease.host_pages >= budget:
            ticket.release(hold=Reason.MAX_PAGES_PER_HOST)
        elif budget and ticket.lease.host_pages + ticket.lease.host_leases >= budget:
            ticket.release(_SHORT_WAIT)  # until it is known whether the open leases were pages
        elif due > now:
            ticket.release(due - now, hold=self._hold(ticket, 0.0) if due > now + 1 else "")
        elif host.in_flight >= slots:
            ticket.release(_SHORT_WAIT, slots=slots, pace=usual)
        else:
            ticket.begin_request(now)
            return None
        ticket.put_back()
        return request

    @leased
    def process_response(self, ticket: Ticket, request: Request, response: Response) -> Response:
        head = ticket.exchange.head if ticket.exchange else None
        now = self.worker.dispatcher.now()
        asked = retry_after(head.get("retry-after"), head.get("date"), now) if head else 0.0
        if asked:  # a control may cut the frontier's wait short
            ticket.origin.host.write(RETRY_KEY, now + asked + _CLOCK_LAG)
        self._release(ticket, asked, trouble_with(response.status) in (None, Trouble.BROKEN))
        return response

    @leased
    def process_exception(self, ticket: Ticket, request: Request, exception: Exception) -> None:
        if ticket.sent_at and not isinstance(exception, IgnoreRequest):
            asked = exception.wait if isinstance(exception, NotNowError) else 0.0
            self._release(ticket, asked, well=False)

    def _release(self, ticket: Ticket, asked: float, well: bool) -> None:
        now = self.worker.dispatcher.now()
        usual = self._pace(
            ticket, ticket.exchange.seconds if ticket.exchange else now - ticket.sent_at
        )
        if asked:
            ticket.origin.host.not_before = now + asked
        wait = max(usual, asked)
        slots = self._slots(ticket, wait) if well else 1
        ticket.release(wait, slots=slots, pace=usual, hold=self._hold(ticket, asked))

    def _hold(self, ticket: Ticket, asked: float) -> str:
        delay, max_wait = ticket.delay, self.worker.plan.tuning.max_wait
        too_slow = asks_too_much(self._crawl_delay(ticket), asked, delay, max_wait)
        return Reason.HOST_TOO_SLOW if too_slow else ""

    def _pace(self, ticket: Ticket, response_time: float) -> float:
        return pace(ticket.delay, response_time, self._crawl_delay(ticket))

    def _crawl_delay(self, ticket: Ticket) -> float:
        return 0.0 if ticket.is_own else crawl_delay(ticket.origin.host)

    def _slots(self, ticket: Ticket, wait: float) -> int:
        return 1 if wait else ticket.options.host_concurrency
