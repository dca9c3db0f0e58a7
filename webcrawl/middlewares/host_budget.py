"""The page budget of each host, which the user sets with `max_pages_per_host`."""

from scrapy import Request

from webcrawl.core.outcomes import Reason, Role
from webcrawl.middlewares.base import BeforeFetch
from webcrawl.worker.flow.decisions import PutBack
from webcrawl.worker.flow.stages import Leased

_POLL = 0.05


class HostBudgetMiddleware(BeforeFetch):
    def before_fetch(self, page: Leased, request: Request) -> PutBack | None:
        budget, lease = page.options.max_pages_per_host, page.lease
        if not budget or page.entry.role is not Role.PAGE or page.entry.own_history:
            return None
        if lease.host_pages >= budget:
            return PutBack(hold=Reason.MAX_PAGES_PER_HOST)
        # The open leases may use up the budget, or may turn out not to be pages.
        return PutBack(_POLL) if lease.host_pages + lease.host_leases >= budget else None
