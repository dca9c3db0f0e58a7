"""The bases of webcrawl's downloader middlewares, one for each point on a page's way.

Each turns one of Scrapy's `process_*` methods into a hook that takes the page's frozen stage. The
hook is not called for a request that has no lease, or once the page has been decided. It returns
one of these, or a coroutine that does:

- None, to let the page pass
- the page's next stage, alone or in a pair with a new response
- a decision, which ends the page's way
"""

from collections.abc import Coroutine
from inspect import iscoroutine
from typing import Any

from scrapy import Request, Spider
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.decisions import Decision, Fail, Refuse, SetAside
from webcrawl.worker.flow.stages import Fetched, Leased, Parsed
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import context_of
from webcrawl.worker.glue.responses import exception_for, exchange_for

Step = Leased | tuple[Leased, Response] | Decision | None
Steps = Step | Coroutine[Any, Any, Step]


class BeforeFetch(Component):
    def before_fetch(self, page: Leased, request: Request) -> Steps:
        raise NotImplementedError

    def process_request(self, request: Request, spider: Spider | None = None) -> Any:
        context = context_of(request)
        if context is None or context.record or isinstance(context.page, Fetched):
            return None
        return _follow(self.before_fetch(context.page, request), context, request, None)


class AfterFetch(Component):
    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Steps:
        raise NotImplementedError

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Any:
        context = context_of(request)
        if context is None or context.record:
            return response
        if not isinstance(page := context.page, Fetched):  # A cache or a middleware has answered.
            context.advance(page := page.fetched(exchange_for(request, response)))
        return _follow(self.after_fetch(page, request, response), context, request, response)


class AfterParse(AfterFetch):
    def after_parse(self, page: Parsed, response: Response) -> Steps:
        raise NotImplementedError

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Steps:
        return self.after_parse(page, response) if isinstance(page, Parsed) else None


class OnError(Component):
    def on_error(self, page: Leased, request: Request, error: Exception) -> Decision | None:
        raise NotImplementedError

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Any:
        context = context_of(request)
        if context is None or context.record:
            return None
        decision = self.on_error(context.page, request, exception)
        if decision and isinstance(exception, IgnoreRequest):  # The errback gets it as it is.
            context.decide(decision)
            return None
        return _follow(decision, context, request, None)


def _follow(step: Any, context: FetchContext, request: Request, response: Response | None) -> Any:
    """Apply what a hook returned, and return or raise what Scrapy expects of a middleware."""
    if step is None:
        return response
    if iscoroutine(step):
        return _follow_later(step, context, request, response)
    if isinstance(step, tuple):
        step, response = step
    if isinstance(step, Leased):
        context.advance(step)
        return response
    context.decide(step)
    if isinstance(step, Refuse):
        raise IgnoreRequest(f"{step.reason}: {step.reason.meaning}")
    if isinstance(step, Fail | SetAside):
        raise exception_for(request, step.reason, step.detail)
    # The scheduler gets the request back and drops it, so the spider hears nothing.
    return request


async def _follow_later(step: Coroutine[Any, Any, Step], *rest: Any) -> Any:
    return _follow(await step, *rest)
