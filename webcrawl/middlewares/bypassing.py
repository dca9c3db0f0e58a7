"""Requests that bypass the scheduler get robots.txt, pacing, cookies and retries all the same."""

from contextvars import ContextVar
from dataclasses import dataclass
from weakref import ReferenceType, ref

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from webcrawl.urls.resolve import try_resolve
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.loans import Loans
from webcrawl.worker.glue.requests import UNLEASED, context_of
from webcrawl.worker.glue.responses import response_for, typed
from webcrawl.worker.plan import Plan
from webcrawl.worker.startup.differences import warn_of_idle_meta

# This is the leased request whose middlewares are running, in this task or the one that made it.
_outer: ContextVar[ReferenceType[Request] | None] = ContextVar("outer", default=None)


@dataclass(eq=False)
class BypassMiddleware(Component):
    crawler: Crawler
    plan: Plan
    turns: Turns

    def __post_init__(self) -> None:
        if not self.plan.has_own_code:
            raise NotConfigured
        self._loans = Loans.shared(self.crawler)

    async def process_request(self, request: Request) -> Response | None:
        if context_of(request):
            _outer.set(ref(request))
            return None
        if request.meta.get(UNLEASED) or not self._loans.is_served or self._is_within_a_turn():
            return None  # No lease could be had.
        if (url := try_resolve(request.url)) is None:
            return None
        warn_of_idle_meta(request.meta)
        if (answer := await self._loans.borrow(request, url)) is None:
            _outer.set(ref(request))
            return None
        if answer.exchange is None:
            raise IgnoreRequest(answer.failure or answer.refusal)
        # It was recorded on its way back, as a redirect is. Scrapy's own middleware follows that.
        return typed(response_for(answer.exchange), answer.exchange.body)

    def _is_within_a_turn(self) -> bool:
        """Return whether a middleware makes the request while another holds a turn for it."""
        outer = (known := _outer.get()) and known()
        context = context_of(outer) if outer else None
        return context is not None and not self.turns.has_ended(context.page)

    def process_response(self, request: Request, response: Response) -> Response:
        self._loans.end(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._loans.end(request)
