"""The crawl delay: when a host may be asked again, by the user's delay and by the host's wishes.

The frontier does the waiting. This middleware tells it how long, as soon as a response is in.
"""

from collections.abc import Callable
from dataclasses import dataclass

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.core.outcomes import Reason, Role
from webcrawl.fetch.messages import NotNowError
from webcrawl.frontier.host import RETRY_KEY
from webcrawl.middlewares.base import AfterFetch, BeforeFetch, OnError
from webcrawl.policy.politeness.failures import Trouble, trouble_with
from webcrawl.policy.politeness.limiters import after_answer, after_refusal
from webcrawl.policy.politeness.pacing import asks_too_much, pace, wait_asked_by
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.decisions import PutBack
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.flow.twins import Twins
from webcrawl.worker.plan import Plan

_SHORT_WAIT = 0.05
_CLOCK_LAG = 0.1  # Our idea of the store's time is behind by as long as its last answer took.


@dataclass(eq=False)
class PacingMiddleware(BeforeFetch, AfterFetch, OnError):
    plan: Plan
    turns: Turns
    now: Callable[[], float]
    delay_at: Callable[[str], float]
    dispatcher: Dispatcher

    def __post_init__(self) -> None:
        self._twins = Twins(self.dispatcher.host)

    def before_fetch(self, page: Leased, request: Request) -> PutBack | None:
        """Put back a lease that was granted before the host asked for a wait."""
        host, now, usual = page.origin.host, self.now(), self._pace(page, 0.0)
        slots = self._slots(page, usual)
        if (wait := max(host.not_before, host.read(RETRY_KEY) or 0.0) - now) > 0:
            return PutBack(wait)
        if not page.is_own and (wait := page.origin.crawl_delay_ends - now) > 0:
            return PutBack(wait, slots, usual, self._hold(page, 0.0))
        if host.in_flight >= slots:
            return PutBack(_SHORT_WAIT, slots, usual)
        if usual and (wait := self._twins.wait_for(host, now)) > 0:
            return PutBack(wait)
        self.turns.begin(page)
        return None

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> None:
        head, now = page.exchange.head, self.now()
        if asked := wait_asked_by(head, now):
            # The frontier's own wait is not enough, because a control may cut it short.
            page.origin.host.write(RETRY_KEY, now + asked + _CLOCK_LAG)
        self._learn_limit(page, is_refusal=response.status == 429 and not asked)
        is_well = trouble_with(response.status) in (None, Trouble.BROKEN)
        # A robots.txt has yet to be read, and may ask for a delay.
        may_overlap = is_well and page.entry.role is not Role.ROBOTS
        self._end_turn(page, page.exchange.seconds, asked, may_overlap)

    def on_error(self, page: Leased, request: Request, error: Exception) -> None:
        if self.turns.has_begun(page) and not isinstance(error, IgnoreRequest):
            asked = error.wait if isinstance(error, NotNowError) else 0.0
            self._end_turn(page, self.now() - page.leased_at, asked, may_overlap=False)

    def delay(self, host: str) -> float:
        """Return the least wait between two requests to a host. A subclass may override this."""
        return self.delay_at(host)

    def _pace(self, page: Leased, response_time: float) -> float:
        """Return the seconds between this response and the next request to the same host."""
        usual = pace(self.delay(page.lease.host), response_time, page.crawl_delay)
        return max(usual, limit.pace) if (limit := page.origin.limit) else usual

    def _learn_limit(self, page: Fetched, *, is_refusal: bool) -> None:
        limit, back_off = page.origin.limit, self.plan.tuning.back_off
        usual = pace(self.delay(page.lease.host), 0.0, page.crawl_delay)
        is_news = not (limit and page.origin.host.in_flight > 1)  # Others were sent along with it.
        # A URL that is refused again, though others have got through, may never be served.
        is_news = is_news and not (is_refusal and page.entry.attempts and limit is None)
        if is_refusal and is_news:
            page.origin.limit = after_refusal(limit, usual, back_off)
        elif limit and is_news:
            page.origin.limit = after_answer(limit, usual, back_off)

    def _end_turn(
        self, page: Leased, response_time: float, asked: float, may_overlap: bool
    ) -> None:
        usual = self._pace(page, response_time)
        if asked:
            page.origin.host.not_before = self.now() + asked
        wait = max(usual, asked)
        if wait:
            self._twins.end_turn(page.lease.host, self.now() + min(wait, self.plan.tuning.max_wait))
        slots = self._slots(page, wait) if may_overlap else 1
        self.turns.end(page, wait, slots, usual, self._hold(page, asked))

    def _hold(self, page: Leased, asked: float) -> str:
        delay, max_wait = self.delay(page.lease.host), self.plan.tuning.max_wait
        is_too_slow = asks_too_much(page.crawl_delay, asked, delay, max_wait)
        return Reason.HOST_TOO_SLOW if is_too_slow else ""

    def _slots(self, page: Leased, wait: float) -> int:
        return 1 if wait else page.options.host_concurrency
