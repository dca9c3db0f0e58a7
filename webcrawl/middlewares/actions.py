"""The last check that a request changes nothing, whichever way its URL came into the queue."""

from dataclasses import dataclass

from scrapy import Request

from webcrawl.core.outcomes import Reason
from webcrawl.middlewares.base import BeforeFetch
from webcrawl.worker.flow.decisions import Refuse
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.plan import Plan


@dataclass(eq=False)
class ActionMiddleware(BeforeFetch):
    """Refuses what an older release has queued or scheduled, or another URL filter has let in."""

    plan: Plan

    def before_fetch(self, page: Leased, request: Request) -> Refuse | None:
        evidence = self.plan.admission.action_in(page.entry)
        return Refuse(Reason.ACTION, evidence) if evidence else None
