"""Revisits: conditional requests, and an early end for a response that is the same as before."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.http import Response

from webcrawl.core.outcomes import Outcome
from webcrawl.documents.directives import from_headers
from webcrawl.frontier.revisits import is_watched, revision_key
from webcrawl.middlewares.base import AfterFetch, BeforeFetch, Step
from webcrawl.options.arguments import Refresh
from webcrawl.policy.duplicates.signature import checksum
from webcrawl.policy.revisits.history import History
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.mismatches import lost_bodies
from webcrawl.repository.shortcomings import cut_below
from webcrawl.worker.flow.decisions import Defer, Keep, Postpone, Refuse
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher


@dataclass(eq=False)
class RevisitMiddleware(BeforeFetch, AfterFetch):
    plan: Plan
    refresher: Refresher
    now: Callable[[], float]
    job: Job
    catalogue: Catalogue

    def __post_init__(self) -> None:
        # The archive lacks the whole of these bodies, so a 304 would be of no use.
        cut = cut_below(self.catalogue, self.plan.body_limit)
        self._incomplete = {*lost_bodies(self.job, self.catalogue), *(v["key"] for v in cut)}

    def before_fetch(self, page: Leased, request: Request) -> Step:
        entry, history = page.entry, page.entry.own_history
        if history is None or page.probe:
            return None
        if not entry.chain and self._is_called_off(page, history):
            return Postpone(history._replace(hastened=False))
        if entry.depth and (reason := self.plan.admission.refusal(entry)):
            return Refuse(reason)
        # A crash came while a new version was being stored, so the catalogue may hold either.
        if page.origin.host.read(revision_key(entry)):
            history = history._replace(validators=None, digest=0, outline="")
            return replace(page, entry=replace(entry, history=history))
        if entry.key in self._incomplete:
            return replace(page, entry=replace(entry, history=history._replace(validators=None)))
        if validators := history.validators:
            fields = {"If-None-Match": validators.etag, "If-Modified-Since": validators.modified}
            request.headers.update({n: v.encode("latin-1") for n, v in fields.items() if v})
        return None

    def _is_called_off(self, page: Leased, history: History) -> bool:
        """Return whether the user has ended the run, or the site's dates are no longer believed."""
        run, policy, now = self.refresher.run, self.refresher.policy, self.now()
        if self.plan.refresh == Refresh.OFF and not run.is_open:
            return True
        if not history.hastened or run.mode == Refresh.ALL:
            return False
        due = policy.due(history._replace(hastened=False), watched=is_watched(page.entry))
        return due > now and not page.origin.credit.is_good(now, policy.ceiling)

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Step:
        history, exchange = page.entry.own_history, page.exchange
        if response.status == 200:
            self._incomplete.discard(page.entry.key)
        if not (history and history.validators):
            return None
        is_whole = response.status == 200 and not exchange.cut_by
        is_same = is_whole and checksum(exchange.body) == history.validators.body
        if response.status != 304 and not is_same:
            return None
        # Only a page without directives has validators, so any that come now are new.
        if page.is_own or not from_headers(exchange.head.all("x-robots-tag")):
            return Keep(replace(page.visit(), outcome=Outcome.CONFIRMED))
        unconditional = replace(page.entry, history=history._replace(validators=None))
        return None if is_whole else Defer(unconditional)
