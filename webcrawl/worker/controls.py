"""Following the operator's controls while the crawl runs."""

import logging
import math
import time
from collections.abc import Iterator
from itertools import product

from webcrawl.core.outcomes import Reason
from webcrawl.frontier import controls
from webcrawl.frontier.contract import Parked, Store
from webcrawl.frontier.controls import Controls
from webcrawl.frontier.host import Host
from webcrawl.frontier.origin import crawl_delay
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.pacing import pace
from webcrawl.repository.controls import keep_controls
from webcrawl.repository.job import Job
from webcrawl.worker.intake import add_seeds
from webcrawl.worker.intervals import RunIntervals
from webcrawl.worker.plan import Plan
from webcrawl.worker.resume import readmit_where
from webcrawl.worker.withdrawals import readmit_untrapped

logger = logging.getLogger(__name__)

_POLL = 0.5
_TIME_TO_REACH_ALL = 3 * _POLL


class ControlWatcher:
    """The watcher applies the controls. Its methods block, so they run in the store executor."""

    def __init__(self, store: Store, job: Job, plan: Plan) -> None:
        self.controls = Controls()
        self._store = store
        self._job = job
        self._plan = plan
        self._intervals = RunIntervals()
        self._poll_at = self._read_at = -math.inf
        self._on_record: object = None
        self._changed_hosts: set[str] = set()  # The last poll found new delays for these.
        self._is_wider = False
        self._unblock_at = 0.0
        self._moves = -1  # The frontier had made this many when the trap rules were last checked.

    def poll(self) -> None:
        if time.monotonic() >= self._poll_at:
            self._act(drained=False)

    def expects_more(self) -> bool:
        """Return whether more work may come, though nothing is queued or leased."""
        return self._act(drained=True) or self.controls.paused or self._readmit_untrapped()

    def _readmit_untrapped(self) -> bool:
        before, self._moves = self._moves, self._store.tally().moves
        return before != self._moves and readmit_untrapped(self._store, self._plan)

    def _act(self, *, drained: bool) -> bool:
        """Read the controls, act on them, and return whether there was anything to do."""
        before, now = self.controls, Controls.of(self._store)
        self._follow_delays(before, now)
        self.controls = now
        if self._plan.follower:  # Its leader does the rest, and keeps added seeds in the job.
            self._poll_at = time.monotonic() + _POLL
            return bool(now.batches or now.retries or now.unblocked)
        self._keep_record(before, now)
        if now.paused and not before.paused:
            logger.warning("The crawl is paused by its controls, until `webcrawl resume`.")
        elif before.paused and not now.paused:
            logger.info("The crawl goes on.")
        if now.unblocked != before.unblocked:  # Other workers go on refusing until their next poll.
            self._unblock_at = time.monotonic() + _TIME_TO_REACH_ALL
        if now.batches:
            self._inject(*next(iter(now.batches.items())))
        elif now.retries:
            self._retry(*next(iter(now.retries.items())))
        elif self._intervals.work is None:
            self._intervals.work = self._next_work(now)
        is_busy = self._intervals.advance(idle=drained) or bool(now.batches or now.retries)
        self._poll_at = time.monotonic() + (0 if is_busy else _POLL)
        return is_busy or bool(now.unblocked)

    def _keep_record(self, before: Controls, now: Controls) -> None:
        """Add to the time spent in pauses, and copy changed controls into the job directory."""
        worker, last, self._read_at = self._plan.manifest.worker, self._read_at, time.monotonic()
        if before.paused:
            idle = now.idle_seconds.get(worker, 0.0) + self._read_at - last
            controls.note_idle(self._store, worker, idle)
        if (standing := (now.paused, now.hosts, now.patterns, now.delays)) != self._on_record:
            keep_controls(self._job, self._store)
            self._on_record = standing

    def _follow_delays(self, before: Controls, now: Controls) -> None:
        """Apply each new delay at two polls, since a release at the old pace may be on its way."""
        changed = {host for host, _ in now.delays.items() - before.delays.items()}
        changed |= {*now.reset_delays} - {*before.reset_delays}
        for prefix, bare in product(("", "www."), changed | self._changed_hosts):
            host, options = Host(prefix + bare, lambda *_: None), self._plan.hosts
            host.refresh(self._store.host_state(host.name))
            asked = 0.0 if options.is_own(host.name) else crawl_delay(host)
            chosen = now.delay_at(host.name)
            delay = options[host.name].delay if chosen is None else chosen
            self._store.set_pace(host.name, pace(delay, 0, asked))
        self._changed_hosts = changed

    def _inject(self, name: str, urls: str) -> None:
        trusted = name.startswith(controls.NAMED_SEEDS)
        add_seeds(self._store, self._job, self._plan, urls.split("\n"), trusted=trusted)
        controls.mark_done(self._store, name)
        self._is_wider = True

    def _retry(self, name: str, payloads: str) -> None:
        """Queue a batch of retries, without those that the crawl's rules have ruled out since."""
        admission, ordering = self._plan.admission, self._plan.ordering
        entries = (Entry.decode(payload) for payload in payloads.split("\n"))
        admitted = (admission.rooted(one) for one in entries if admission.refusal(one) is None)
        self._store.add([ordering.queued(entry) for entry in admitted])
        controls.mark_done(self._store, name)

    def _next_work(self, now: Controls) -> Iterator[None] | None:
        if self._is_wider:
            self._is_wider = False
            return readmit_where(self._store, self._plan, Reason.OUT_OF_SCOPE)
        return self._unblock(now) if now.unblocked and time.monotonic() > self._unblock_at else None

    def _unblock(self, now: Controls) -> Iterator[None]:
        def is_free(parked: Parked) -> bool:
            return not now.block_on(Entry.decode(parked.payload).url)

        yield from readmit_where(self._store, self._plan, Reason.BLOCKED, is_free)
        controls.mark_done(self._store, *now.unblocked)
