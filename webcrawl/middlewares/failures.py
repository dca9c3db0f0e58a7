"""Retries for a URL, and back-off for its origin. The policy is in policy/politeness/."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Reason, Role
from webcrawl.fetch.messages import FetchError, InterruptedFetchError, NotNowError
from webcrawl.middlewares.base import AfterFetch, BeforeFetch, OnError
from webcrawl.policy.politeness.failures import Outage, Patience, Trouble, trouble_with
from webcrawl.policy.politeness.pacing import back_off
from webcrawl.worker.flow.decisions import Decision, Defer, Fail, PutBack, Refuse, SetAside
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.glue.requests import may_repeat
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher
from webcrawl.worker.subresources import Subresources

logger = logging.getLogger(__name__)

# A host that has only assets or outside links gets this share of the usual patience.
_SHARE_FOR_OUTSIDERS = 0.05


@dataclass(eq=False)
class FailureMiddleware(BeforeFetch, AfterFetch, OnError):
    """Retries pages and backs off from failing origins. robots_fetch.py handles robots.txt."""

    settings: Settings
    plan: Plan
    refresher: Refresher
    subresources: Subresources
    counts: Counter[str]
    now: Callable[[], float]
    delay_at: Callable[[str], float]

    def __post_init__(self) -> None:
        settings, patience = self.settings, self.plan.tuning.patience
        retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._patience = Patience(retries, patience)
        self._with_outsiders = Patience(retries, patience * _SHARE_FOR_OUTSIDERS)
        is_chosen = (settings.getpriority("RETRY_HTTP_CODES") or 0) > SETTINGS_PRIORITIES["addon"]
        self._codes = {int(c) for c in settings.getlist("RETRY_HTTP_CODES")} if is_chosen else None
        minds = settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._minds_lost_data = minds or not self.plan.manifest.own_spider
        self._warned_of_guard = False
        self._announced: Recent[tuple[str, bool], None] = Recent(10_000)

    def before_fetch(self, page: Leased, request: Request) -> Decision | None:
        """Keep a request from an origin that is being backed off from, or has been given up."""
        origin, outage, retried_at = page.origin, page.origin.outage, self.refresher.retried_at
        if outage is None or page.entry.role is Role.ROBOTS:
            return None
        if outage.reason == Reason.PRIVATE_ADDRESS and outage.last >= retried_at:
            return Refuse(Reason.PRIVATE_ADDRESS, outage.detail)
        has_ended = (self._with_outsiders if page.is_outside else self._patience).ends(outage)
        if outage.since < retried_at:  # Every start has its full patience.
            if has_ended:
                origin.recover()
                return None
            origin.renew_patience(retried_at)
        if not page.is_outside:
            self._announce(origin.name, outage, has_ended)
        # Holding the whole host is cheaper, but must not keep its other origins waiting.
        whole_host = origin.was_reached and not (origin.has_working_sibling() or page.is_outside)
        if has_ended:
            return PutBack(hold=Reason.HOST_FAILING) if whole_host else _set_aside(outage)
        due = outage.last + self.delay_at(page.lease.host) + self._back_off(outage.strikes)
        if (wait := due - self.now()) <= 0:
            return None
        if page.is_outside and self.subresources.awaits(page.lease):
            return _set_aside(outage)  # The page in the browser may well do without it.
        return PutBack(wait) if whole_host else Defer(page.entry, wait)

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Decision | None:
        if page.entry.role is Role.ROBOTS:
            return None
        trouble = trouble_with(response.status)
        if trouble is None and (
            page.exchange.ended_early or response.status in (self._codes or ())
        ):
            trouble = Trouble.BROKEN
        if trouble in (None, Trouble.BROKEN) and not page.origin.health.spell:
            page.origin.recover()
        if trouble in (None, Trouble.BROKEN) and page.probe:
            return PutBack()
        if response.status == 200 and page.entry.role is Role.PAGE and not page.origin.probe_url:
            page.origin.probe_url = request.url
        if trouble is None:
            return None
        error = FetchError(Reason.HOST_FAILING, f"{request.url} answered {response.status}")
        return self._retry(page, request, trouble, error)

    def on_error(self, page: Leased, request: Request, error: Exception) -> Decision | None:
        if isinstance(error, IgnoreRequest):
            return Refuse(Reason.IGNORED, str(error) or None)
        if isinstance(error, InterruptedFetchError) and not may_repeat(request, page):
            return Fail(Reason.DISCONNECTED, "the crawl stopped, but it may have taken effect")
        if isinstance(error, NotNowError):
            return PutBack()
        if not isinstance(error, FetchError):
            return None
        if is_private := error.reason is Reason.PRIVATE_ADDRESS:
            self._warn_of_guard(error.detail)
        if page.entry.role is Role.ROBOTS:
            return None
        if is_private:
            return Refuse(Reason.PRIVATE_ADDRESS, error.detail)
        trouble = trouble_with(error.reason) or (Trouble.SILENT if page.probe else None)
        retry = self._retry(page, request, trouble, error) if trouble else None
        return retry or Fail(error.reason, error.detail)

    def _retry(
        self, page: Leased, request: Request, trouble: Trouble, error: FetchError
    ) -> Decision | None:
        """Count a failure against the origin, and queue the URL again if it has a try left."""
        entry, is_blameless = page.entry, trouble is Trouble.UNREACHABLE or page.probe
        if trouble is not Trouble.BROKEN:
            failure = Outage.of(page.leased_at, self.now(), error.reason, error.detail)
            # The origin has been reached before, since its robots.txt was read.
            page.origin.fail(failure._replace(reached=True), 0 if is_blameless else entry.attempts)
        if is_blameless:
            return PutBack()
        retries = request.meta.get("max_retry_times", self._patience.retries_for(trouble))
        if (left := retries - entry.attempts) <= 0 or not self._may_retry(page, request):
            return None
        self.counts["retries"] += 1
        again = replace(entry, attempts=entry.attempts + 1, last_try=left == 1)
        return Defer(again, self._back_off(again.attempts))

    def _may_retry(self, page: Leased, request: Request) -> bool:
        is_wanted = True
        if isinstance(page, Fetched) and page.exchange.ended_early:
            is_wanted = request.meta.get("download_fail_on_dataloss", self._minds_lost_data)
        elif isinstance(page, Fetched) and self._codes is not None:
            is_wanted = page.exchange.head.status in self._codes
        return is_wanted and may_repeat(request, page) and not request.meta.get("dont_retry")

    def _back_off(self, failures: int) -> float:
        return back_off(failures, self.plan.tuning.back_off)

    def _warn_of_guard(self, detail: str) -> None:
        if not self._warned_of_guard:
            self._warned_of_guard = True
            logger.warning(
                "Refused a host whose address is not public: %s. To crawl such hosts, name their "
                "network in WEBCRAWL_ALLOW_NETWORKS. Further ones are refused without a warning.",
                detail,
            )

    def _announce(self, origin: str, outage: Outage, has_ended: bool) -> None:
        if (origin, has_ended) in self._announced or not (has_ended or outage.reached):
            return
        self._announced[origin, has_ended] = None
        if has_ended:
            logger.warning("%s is set aside until a resume: %s.", origin, outage.detail)
        else:
            logger.info("%s is failing, and will be retried: %s.", origin, outage.detail)


def _set_aside(outage: Outage) -> SetAside:
    return SetAside(Reason(outage.reason), outage.detail, outage.reached)
