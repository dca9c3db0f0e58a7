"""The last step of a page: from a decision to what the repository and the frontier are told."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from webcrawl.core.containers import with_changes
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.documents.directives import Directives
from webcrawl.frontier.contract import Fate, Settlement
from webcrawl.frontier.ordering import Ordering
from webcrawl.frontier.revisits import for_revisit, scheduled
from webcrawl.frontier.schedule import Scheduled
from webcrawl.policy.revisits.history import History
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.visit import Refusal, Visit
from webcrawl.worker.flow.decisions import (
    Decision,
    Defer,
    Fail,
    Keep,
    Postpone,
    PutBack,
    Refuse,
    SetAside,
    Skip,
)
from webcrawl.worker.flow.stages import NO_CONTENT, NOTHING_READ, Fetched, Leased, Parsed
from webcrawl.worker.revisits.changes import compared


class Record(NamedTuple):
    settlement: Settlement
    visit: Visit | None = None
    refusal: Refusal | None = None
    revisit: Scheduled | None = None  # A parked page is still revisited for its links.

    @property
    def is_final(self) -> bool:
        """Whether the URL leaves its queue, and does not come up again for another try."""
        return self.settlement.fate not in (Fate.RETURN, Fate.DEFER)


@dataclass(frozen=True)
class Recording:
    """The pure rules that make the record of one page."""

    page: Leased
    ordering: Ordering
    revisits: Policy | None  # This is None if the crawl's pages cannot be revisited.
    run: int
    now: float

    def of(self, decision: Decision) -> Record:
        match decision:
            case Keep(visit):
                return self._keep(visit)
            case Fail(reason, detail):
                visit = self.page.visit()
                return self._keep(
                    with_changes(visit, outcome=Outcome.FAILED, reason=reason, detail=detail)
                )
            case Refuse():
                return self._refuse(decision)
            case SetAside(cause, detail, was_reached):
                reason = Reason.HOST_FAILING if was_reached else cause
                if self.page.entry.own_history or self.page.is_outside:
                    return self.of(Fail(reason, detail))
                outcome = Outcome.QUEUED if was_reached else Outcome.FAILED
                refusal = Refusal(self.page.entry, reason, detail, outcome)
                return self._park(Reason.HOST_FAILING, refusal)
            case PutBack():
                return self._settle(Fate.RETURN)
            case Defer(entry, wait):
                priority = self.ordering.priority(entry)
                return self._settle(
                    Fate.DEFER, payload=entry.encode(), priority=priority, wait=wait
                )
            case Postpone(history):
                return self._finish(self._revisit(history), pages=0)
            case Skip():
                return self._settle(Fate.DONE)

    def _keep(self, visit: Visit) -> Record:
        entry = visit.entry
        # What was listed as a page counts as one, so that max_pages ends endless sitemaps too.
        is_page = entry.role is Role.PAGE or entry.listings > 0
        is_counted = entry.own_history or entry.retries
        is_page = is_page and visit.outcome is not Outcome.REDIRECT and not is_counted
        visit, revisit = self._with_history(visit)
        return self._finish(revisit, pages=int(is_page))._replace(visit=visit)

    def _refuse(self, decision: Refuse) -> Record:
        page, entry, reason, detail = self.page, self.page.entry, decision.reason, decision.detail
        visit = with_changes(page.visit(), outcome=Outcome.REFUSED, reason=reason, detail=detail)
        visit = with_changes(visit, original=None, supersedes=None, duplicate_of=None, **NO_CONTENT)
        if (entry.own_history or entry.role is Role.CHECK) and reason is not Reason.BLOCKED:
            return self._keep(visit)
        record = self._park(reason, Refusal(decision.stand_in or entry, reason, detail))
        if not isinstance(page, Parsed):
            return record
        visit, revisit = self._with_history(visit)
        return record._replace(visit=visit, revisit=revisit if visit.links else None)

    def _with_history(self, visit: Visit) -> tuple[Visit, Scheduled | None]:
        """Compare the visit with the one before. Return it, and its next revisit if it has one."""
        page = self.page
        visit, history = compared(
            visit,
            page.exchange if isinstance(page, Fetched) else None,
            page.reading if isinstance(page, Parsed) else NOTHING_READ,
            page.restrictions if isinstance(page, Parsed) else Directives.ALL,
            self.now,
        )
        revisit = None if page.entry.request or page.entry.subject else self._revisit(history)
        due = revisit and revisit.due
        return with_changes(visit, run=self.run, history=revisit and history, due=due), revisit

    def _revisit(self, history: History) -> Scheduled | None:
        if self.revisits is None:
            return None
        return scheduled(for_revisit(self.page.entry, history), self.revisits)

    def _finish(self, revisit: Scheduled | None, pages: int) -> Record:
        if revisit is None:
            return self._settle(Fate.DONE, pages=pages)
        details = {"id": revisit.id, "payload": revisit.payload, "due": revisit.due}
        return self._settle(Fate.SCHEDULE, pages=pages, **details)

    def _park(self, reason: Reason, refusal: Refusal) -> Record:
        entry, pages = self.page.entry, int(isinstance(self.page, Parsed))
        payload = replace(entry, attempts=0, last_try=False).encode()
        record = self._settle(Fate.PARK, id=entry.id, reason=reason, payload=payload, pages=pages)
        return record if entry.role is Role.CHECK else record._replace(refusal=refusal)

    def _settle(self, fate: Fate, **details: Any) -> Record:
        lease = self.page.lease
        return Record(Settlement(lease.token, lease.host, fate, size=self.page.size, **details))
