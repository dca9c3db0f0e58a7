"""Requests that bypass the scheduler get robots.txt, pacing, cookies and retries all the same."""

from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from webcrawl.urls.resolve import try_resolve
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.loans import Loans
from webcrawl.worker.glue.requests import UNLEASED, context_of
from webcrawl.worker.glue.responses import response_for, typed
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources


@dataclass(eq=False)
class BypassMiddleware(Component):
    crawler: Crawler
    plan: Plan
    subresources: Subresources

    def __post_init__(self) -> None:
        if not self.plan.has_own_code:
            raise NotConfigured
        self._loans = Loans(self.subresources)
        self.subresources.claim = self._loans.claim

    async def process_request(self, request: Request) -> Response | None:
        if context_of(request) or request.meta.get(UNLEASED):
            return None
        # Until the engine runs, no lease can be had.
        url = try_resolve(request.url) if self.subresources.is_served else None
        if url is None or (answer := await self._loans.borrow(request, url)) is None:
            return None
        if answer.exchange is None:
            raise IgnoreRequest(answer.failure or answer.refusal)
        # It was recorded on its way back, as a redirect is. Scrapy's own middleware follows that.
        return typed(response_for(answer.exchange), answer.exchange.body)

    def process_response(self, request: Request, response: Response) -> Response:
        self._loans.end(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._loans.end(request)
