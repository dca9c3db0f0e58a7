"""Retries for a URL, and back-off for its origin. The policy is in politeness/failures.py."""

import logging
from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.fetch.messages import FetchError, NotNowError
from webcrawl.middlewares.base import leased, refusal
from webcrawl.policy.politeness.failures import Outage, Patience, Trouble, trouble_with
from webcrawl.policy.politeness.pacing import back_off
from webcrawl.worker.glue.responses import exception_for
from webcrawl.worker.ticket import Ticket

logger = logging.getLogger(__name__)

_SHARE_FOR_OUTSIDERS = 0.05  # of the patience, at a host that has only assets or outside links


class FailureMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings, tuning = crawler.settings, self.worker.plan.tuning
        retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._patience = Patience(retries, tuning.patience)
        self._with_outsiders = Patience(retries, tuning.patience * _SHARE_FOR_OUTSIDERS)
        self._first_back_off = tuning.back_off
        self._warned_of_guard = False
        self._announced: Recent[tuple[str, bool], None] = Recent(10_000)

    @leased
    def process_request(self, ticket: Ticket, request: Request) -> Request | None:
        """Keep a request from an origin that is being backed off from, or has been given up."""
        origin, outage = ticket.origin, ticket.origin.outage
        if outage is None or ticket.entry.role is Role.ROBOTS:
            return None
        if (
            outage.reason == Reason.PRIVATE_ADDRESS
            and outage.last >= self.worker.refresher.afresh_at
        ):
            raise refusal(ticket, Reason.PRIVATE_ADDRESS, outage.detail)
        patience = self._with_outsiders if ticket.is_outside else self._patience
        if outage.since < self.worker.refresher.afresh_at:  # every start has its full patience
            if patience.ends(outage):
                origin.recover()
                return None
            origin.renew_patience(self.worker.refresher.afresh_at)
        # Holding the whole host is cheaper, but must not keep its other origins waiting.
        whole_host = origin.was_reached and not origin.has_working_sibling()
        whole_host = whole_host and not ticket.is_outside
        ended = patience.ends(outage)
        if not ticket.is_outside:
            self._announce(origin.name, outage, ended)
        if ended:
            self._set_aside(ticket, outage, whole_host)
            if request.errback and not whole_host:
                raise exception_for(request, outage.reason, outage.detail)
            return request
        due = outage.last + ticket.delay + back_off(outage.strikes, self._first_back_off)
        if (wait := due - self.worker.dispatcher.now()) <= 0:
            return None
        if whole_host:
            ticket.release(wait)
            ticket.put_back()
        elif ticket.is_outside and self.worker.subresources.awaits(ticket.lease):
            self._set_aside(ticket, outage, whole_host)  # the page may well do without it
        else:
            ticket.defer(ticket.entry, wait)
        return request

    @leased
    def process_response(
        self, ticket: Ticket, request: Request, response: Response
    ) -> Request | Response:
        if not ticket.is_open:
            return response
        trouble = trouble_with(response.status)
        if trouble is None and ticket.exchange and ticket.exchange.ended_early:
            trouble = Trouble.BROKEN
        if trouble in (None, Trouble.BROKEN):
            ticket.origin.recover()
            if ticket.probe:
                ticket.put_back()
                return request
        if (
            response.status == 200
            and ticket.entry.role is Role.PAGE
            and not ticket.origin.probe_url
        ):
            ticket.origin.probe_url = request.url
        error = FetchError(Reason.HOST_FAILING, f"{request.url} answered {response.status}")
        return request if trouble and self._retries(ticket, request, trouble, error) else response

    @leased
    def process_exception(
        self, ticket: Ticket, request: Request, exception: Exception
    ) -> Request | None:
        if isinstance(exception, FetchError) and exception.reason is Reason.PRIVATE_ADDRESS:
            self._warn_of_guard(exception.detail)
            if ticket.is_open:
                raise refusal(ticket, Reason.PRIVATE_ADDRESS, exception.detail)
        if not ticket.is_open:
            return request if isinstance(exception, FetchError | NotNowError) else None
        if isinstance(exception, IgnoreRequest):
            ticket.refuse(Reason.IGNORED, str(exception) or None)
        if isinstance(exception, NotNowError):
            ticket.put_back()
            return request
        if not isinstance(exception, FetchError):
            return None
        trouble = trouble_with(exception.reason) or (Trouble.SILENT if ticket.probe else None)
        if trouble and self._retries(ticket, request, trouble, exception):
            return request
        ticket.record(ticket.failure(exception.reason, exception.detail))
        raise exception_for(request, exception.reason, exception.detail) from exception

    def _retries(
        self, ticket: Ticket, request: Request, trouble: Trouble, error: FetchError
    ) -> bool:
        """Note a failure, and queue the URL again if it has a try left."""
        entry = ticket.entry
        blameless = trouble is Trouble.UNREACHABLE or ticket.probe
        if trouble is not Trouble.BROKEN:
            now = self.worker.dispatcher.now()
            failure = Outage.of(ticket.sent_at, now, error.reason, error.detail)
            failure = failure._replace(reached=True)  # its robots.txt was read
            ticket.origin.fail(failure, 0 if blameless else entry.attempts)
        if blameless:
            ticket.put_back()
            return True
        left = (
            request.meta.get("max_retry_times", self._patience.retries_for(trouble))
            - entry.attempts
        )
        if left <= 0 or request.meta.get("dont_retry"):
            return False
        wait = back_off(entry.attempts + 1, self._first_back_off)
        ticket.defer(replace(entry, attempts=entry.attempts + 1, last_try=left == 1), wait)
        self.worker.counts["retries"] += 1
        return True

    def _set_aside(self, ticket: Ticket, outage: Outage, whole_host: bool) -> None:
        if whole_host:
            ticket.release(hold=Reason.HOST_FAILING)
            ticket.put_back()
        elif outage.reached:
            ticket.set_aside(Outcome.QUEUED, Reason.HOST_FAILING, outage.detail)
        else:
            ticket.set_aside(Outcome.FAILED, Reason(outage.reason), outage.detail)

    def _warn_of_guard(self, detail: str) -> None:
        if not self._warned_of_guard:
            self._warned_of_guard = True
            logger.warning(
                "Refused a host whose address is not public: %s. To crawl such hosts, name their "
                "network in WEBCRAWL_ALLOW_NETWORKS. Further ones are refused without a warning.",
                detail,
            )

    def _announce(self, origin: str, outage: Outage, ended: bool) -> None:
        if (origin, ended) in self._announced or not (ended or outage.reached):
            return
        self._announced[origin, ended] = None
        if ended:
            logger.warning("%s is set aside until a resume: %s.", origin, outage.detail)
        else:
            logger.info("%s is failing, and will be retried: %s.", origin, outage.detail)
