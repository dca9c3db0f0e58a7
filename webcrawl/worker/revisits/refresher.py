"""A worker's part in a run: it begins or joins one, and requeues the pages that are due."""

import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import chain

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Store
from webcrawl.frontier.runs import CHANGED_ROBOTS, RUN, Run
from webcrawl.options.arguments import Refresh
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import entry_in
from webcrawl.urls.session_ids import key_alone
from webcrawl.worker.intervals import RunIntervals
from webcrawl.worker.plan import Plan
from webcrawl.worker.resume import readmit_where
from webcrawl.worker.revisits.timetable import TIMETABLE, Timetable, reschedule, share_links

_POLL = 0.25
_REQUEUED_AT_ONCE = 1000
_PAUSE_PER_WORK = 20


class Refresher:
    """The driver of runs. Its methods block, so they run in the store executor or at start-up."""

    def __init__(self, store: Store, plan: Plan, catalogue: Catalogue) -> None:
        self.run = Run()
        self.policy = Policy.of(plan.tuning)
        self.retried_at = 0.0  # Failing hosts were last given a new try at this time.
        self._store = store
        self._plan = plan
        self._catalogue = catalogue
        self._timetable = Timetable()
        self._intervals = RunIntervals()
        self._worked = 0.0  # The latest timetable took this many seconds to work out.
        self._poll_at = -math.inf

    def prepare(self, seconds: float) -> None:
        """Begin or join the run that was asked for. `seconds` is what the crawl has spent."""
        self._read()
        if (run := self._run_asked_for(seconds)) != self.run:
            RUN.write(self._store, run)
            self.run = run
        if run.is_open:
            self._retry_seeds()
            deque(self._planning(anyway=False), maxlen=0)
            self._read()
        self.retried_at = self._store.now()

    def _run_asked_for(self, seconds: float) -> Run:
        run, mode, tally = self.run, self._plan.refresh, self._store.tally()
        if mode is None or mode == Refresh.OFF:
            if run.is_open and mode:  # It needs a new budget, to put its queued revisits back.
                return run._replace(is_open=False, seconds=seconds, size=tally.size)
            return run
        budget = self._plan.budget
        if run.is_open and not budget.spent(0, tally.size - run.size, seconds - run.seconds):
            if run.mode == mode:
                return run
            self._check_alone()
        is_first = not (tally.pages or run.started)
        number = 1 if is_first else max(run.number, self._catalogue.latest_run()[0]) + 1
        return Run(number, mode, self._store.now(), True, seconds, tally.size)

    def _check_alone(self) -> None:
        for member in roster.running(self._store):
            if member.name != self._plan.manifest.worker:
                raise UserError(
                    f"The worker in {member.place} is in run {self.run.number}, with refresh="
                    f"{self.run.mode}. Leave refresh out to join it, or end it with refresh=off."
                )

    def _retry_seeds(self) -> None:
        """Requeue the seeds that robots.txt forbade, since no revisit would read it again."""
        if Reason.ROBOTS_TXT in self._store.refusals():
            keys = map(key_alone, self._plan.manifest.seeds)
            ends = map(self._catalogue.end_of_redirects, keys)
            refused = (end for end in ends if end and end["reason"] == Reason.ROBOTS_TXT)
            seeds = (entry_in(end) for end in refused if end["entry"])
            self._store.readmit(list(map(self._plan.ordering.queued, seeds)))

    def poll(self) -> None:
        is_needed = self.run.is_open or self._plan.manifest.redis_url
        if is_needed and time.monotonic() >= self._poll_at:
            self._act(drained=False)

    def expects_more(self) -> bool:
        """Return whether more work may come, though nothing is queued or leased."""
        return self.run.is_open and (self._act(drained=True) or self.run.is_continuous)

    def conclude(self) -> None:
        """Close the run, unless it is continuous or another has been begun meanwhile."""
        ended = self.run
        self._read()
        if self.run == ended and ended.is_open and not ended.is_continuous:
            self.run = self.run._replace(is_open=False)
            RUN.write(self._store, self.run)

    def _act(self, *, drained: bool) -> bool:
        """Advance the run, requeue what is due, and return whether there was anything to do."""
        self._read()
        run, now = self.run, self._store.now()
        is_busy = False
        if run.is_open:
            self._intervals.work = self._intervals.work or self._next_work(now, drained)
            is_busy = self._intervals.advance(idle=drained)
            until = now if run.is_continuous else run.started
            is_busy |= self._store.schedule.requeue_due(until, _REQUEUED_AT_ONCE) > 0
        self._poll_at = time.monotonic() + (0 if is_busy else _POLL)
        return is_busy

    def _read(self) -> None:
        self.run, self._timetable = RUN.read(self._store), TIMETABLE.read(self._store)
        self.policy = self._timetable.policy(self._plan.tuning)

    def _next_work(self, now: float, drained: bool) -> Iterator[None] | None:
        """Return the next long work. A continuous run repeats what others do at each start."""
        tuning, goes_on = self._plan.tuning, self.run.is_continuous
        hosts = set(CHANGED_ROBOTS.read(self._store))
        if goes_on and now - self.retried_at > max(tuning.min_interval, 2 * tuning.patience):
            self.retried_at = now
            return chain(self._trying_again(), self._under_new_rules(hosts))
        pause = max(tuning.min_interval, _PAUSE_PER_WORK * self._worked)
        if goes_on and tuning.refresh_budget and now - self._timetable.at > pause:
            return self._planning(anyway=True)
        if drained and self.run.mode == Refresh.ALL and self._timetable.run != self.run.number:
            return self._planning(anyway=True)  # The run's starter is slow, or has died.
        return self._under_new_rules(hosts) if hosts and drained else None

    def _planning(self, *, anyway: bool) -> Iterator[None]:
        plan, store, began = self._plan, self._store, time.monotonic()
        if plan.tuning.refresh_budget:
            yield from share_links(store, plan.manifest.worker, self._catalogue, plan.admission)
        if anyway or not self._timetable.serves(self.run, plan.tuning):
            yield from reschedule(store, self.run, plan.tuning)
        self._worked = time.monotonic() - began

    def _trying_again(self) -> Iterator[None]:
        self._store.clear_holds(self._plan.tuning.max_wait)
        self._retry_seeds()
        yield from readmit_where(self._store, self._plan, Reason.HOST_FAILING)

    def _under_new_rules(self, hosts: set[str]) -> Iterator[None]:
        if hosts:
            yield from readmit_where(
                self._store, self._plan, Reason.ROBOTS_TXT, lambda parked: parked.host in hosts
            )
            CHANGED_ROBOTS.write(self._store, dict.fromkeys(hosts))
