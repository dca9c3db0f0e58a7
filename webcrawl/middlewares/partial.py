"""A body that is not whole reaches the project's own code as it would in plain Scrapy."""

from dataclasses import dataclass

from scrapy import Request, exceptions
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings

from webcrawl.core.outcomes import Reason
from webcrawl.worker.flow.decisions import Keep
from webcrawl.worker.flow.stages import Fetched
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import context_of
from webcrawl.worker.glue.watching import STOP_KEY
from webcrawl.worker.plan import Plan

_ERRORS: dict[Reason, type[Exception]] = {
    Reason.BODY_TOO_LARGE: exceptions.DownloadCancelledError,
    Reason.BODY_TOO_SLOW: exceptions.DownloadTimeoutError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}
_LOST_DATA = (Reason.DISCONNECTED, Reason.BAD_RESPONSE)


@dataclass(eq=False)
class PartialBodyMiddleware(Component):
    """The part that has come is archived in any case. `site` reads it too, for its links."""

    plan: Plan
    settings: Settings

    def __post_init__(self) -> None:
        if not self.plan.has_own_code:
            raise NotConfigured

    def process_response(self, request: Request, response: Response) -> Response:
        context, stop = context_of(request), request.meta.pop(STOP_KEY, None)
        if context is None or context.record or not isinstance(page := context.page, Fetched):
            return response
        cut_by, error = page.exchange.cut_by, None
        if stop:
            response.flags.append("download_stopped")
            stop.response = response
            error = stop if stop.fail else None
        elif cut_by and (self.plan.manifest.own_spider or page.entry.is_loan):
            error = self._error_for(cut_by, request, response)
        if error is None:
            return response
        context.decide(Keep(page.visit()))
        raise error

    def _error_for(self, cut_by: Reason, request: Request, response: Response) -> Exception | None:
        if cut_by not in _LOST_DATA:
            return (
                _ERRORS[cut_by](f"{request.url}: {cut_by.meaning}") if cut_by in _ERRORS else None
            )
        fails = self.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        if request.meta.get("download_fail_on_dataloss", fails):
            return exceptions.ResponseDataLossError(f"{request.url}: {cut_by.meaning}")
        response.flags.append("dataloss")
        return None
