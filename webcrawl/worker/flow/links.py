"""The way into the frontier for every URL that a crawl finds."""

from collections.abc import Callable

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason, Role
from webcrawl.frontier.ordering import parked
from webcrawl.policy.entry import Entry
from webcrawl.repository.visit import Refusal
from webcrawl.worker.committer import Committer
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.plan import Plan
from webcrawl.worker.resources import check_for


class LinkQueue:
    def __init__(
        self,
        plan: Plan,
        dispatcher: Dispatcher,
        committer: Committer,
        fail: Callable[[Exception], None],
    ) -> None:
        self._plan = plan
        self._dispatcher = dispatcher
        self._committer = committer
        self._fail = fail
        self._expected: dict[str | None, dict[str, Entry]] = {}  # by parent URL, and then by key

    def admits(self, entry: Entry) -> bool:
        """Return whether the URL may be queued. If it may not, park it with the reason."""
        admission = self._plan.admission
        if (reason := admission.refusal(entry)) is None:
            return True
        is_checked = reason is Reason.OUT_OF_SCOPE and self._plan.options.check_links
        if is_checked and admission.refusal(check := check_for(entry)) is None:
            self.offer(check)
        self._park(entry, reason)
        return False

    def offer(self, entry: Entry) -> None:
        """Queue the URL, unless the frontier has had it before."""
        self._arrive(entry)
        try:
            self._dispatcher.add(self._plan.ordering.queued(entry))
        except UserError as error:  # A user's own order has raised.
            self._fail(error)

    def add(self, entry: Entry) -> bool:
        """Offer the URL if it is admitted, and return whether it was."""
        if is_admitted := self.admits(entry):
            self.offer(entry)
        return is_admitted

    def expect(self, entry: Entry) -> None:
        """Note a link that is on its way here through components that may drop it."""
        self._expected.setdefault(entry.parent, {})[entry.key] = entry

    def is_expected(self, entry: Entry) -> bool:
        return entry.key in self._expected.get(entry.parent, ())

    def park_dropped(self, parent: str) -> None:
        """Park the links of a finished page that never arrived, so that they have a reason too."""
        for entry in self._expected.pop(parent, {}).values():
            self._park(entry, Reason.FILTERED)

    def _park(self, entry: Entry, reason: Reason) -> None:
        self._arrive(entry)
        if entry.role is not Role.CHECK:
            self._dispatcher.park(parked(entry, reason))
            detail = self._plan.admission.action_in(entry) if reason is Reason.ACTION else None
            self._committer.add_refusal(Refusal(entry, reason, detail))

    def _arrive(self, entry: Entry) -> None:
        if expected := self._expected.get(entry.parent):
            expected.pop(entry.key, None)
