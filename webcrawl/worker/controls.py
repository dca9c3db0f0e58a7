"""Following the operator's controls while the crawl runs."""

import logging
import math
import time
from collections.abc import Iterator

from webcrawl.core.outcomes import Reason
from webcrawl.frontier import controls
from webcrawl.frontier.contract import Parked, Store
from webcrawl.frontier.controls import Controls
from webcrawl.frontier.host import Host
from webcrawl.frontier.origin import crawl_delay
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.pacing import pace
from webcrawl.repository.job import Job
from webcrawl.worker.intake import add_seeds
from webcrawl.worker.intervals import RunIntervals
from webcrawl.worker.plan import Plan
from webcrawl.worker.resume import readmit_where

logger = logging.getLogger(__name__)

_POLL = 0.5
_TIME_TO_REACH_ALL = 3 * _POLL


class ControlWatcher:
    """Its methods block, so they run in the store's lane."""

    def __init__(self, store: Store, job: Job, plan: Plan) -> None:
        self.controls = Controls()
        self._store = store
        self._job = job
        self._plan = plan
        self._intervals = RunIntervals()
        self._poll_at = -math.inf
        self._changed_hosts: set[str] = set()  # at the last look
        self._is_wider = False
        self._unblock_at = 0.0

    def poll(self) -> None:
        if time.monotonic() >= self._poll_at:
            self._look(drained=False)

    def expects_more(self) -> bool:
        """Asked when nothing is queued or leased."""
        return self._look(drained=True) or self.controls.paused

    def _look(self, *, drained: bool) -> bool:
        """Returns whether there was anything to do."""
        before, now = self.controls, Controls.of(self._store)
        self._follow_delays(before, now)
        self.controls = now
        if now.paused and not before.paused:
            logger.warning("The crawl is paused by its controls, until `webcrawl resume`.")
        elif before.paused and not now.paused:
            logger.info("The crawl goes on.")
        if now.unblocked != before.unblocked:  # other workers go on refusing until they have heard
            self._unblock_at = time.monotonic() + _TIME_TO_REACH_ALL
        if now.batches:
            self._inject(now.batches[0])
        elif self._intervals.work is None:
            self._begin_readmitting(now)
        is_busy = self._intervals.advance(idle=drained) or bool(now.batches)
        self._poll_at = time.monotonic() + (0 if is_busy else _POLL)
        return is_busy or bool(now.unblocked)

    def _follow_delays(self, before: Controls, now: Controls) -> None:
        """Twice for each change, since a release at the old pace may be on its way."""
        changed = {host for host, _ in now.delays.items() - before.delays.items()}
        changed |= {*now.reset_delays} - {*before.reset_delays}
        for name in (
            twin + host for host in changed | self._changed_hosts for twin in ("", "www.")
        ):
            (host := Host(name, lambda *_: None)).refresh(self._store.host_state(name))
            chosen, hosts = now.delay_at(name), self._plan.hosts
            asked = 0.0 if hosts.is_own(name) else crawl_delay(host)
            self._store.set_pace(
                name, pace(hosts[name].delay if chosen is None else chosen, 0, asked)
            )
        self._changed_hosts = changed

    def _inject(self, batch: controls.Batch) -> None:
        add_seeds(
            self._store, self._job, self._plan, batch.lines.split("\n"), trusted=batch.is_trusted
        )
        controls.mark_injected(self._store, batch)
        self._is_wider = True

    def _begin_readmitting(self, now: Controls) -> None:
        def is_free(parked: Parked) -> bool:
            return not now.block_on(Entry.decode(parked.payload).url)

        def unblock() -> Iterator[None]:
            yield from readmit_where(self._store, self._plan, Reason.BLOCKED, is_free)
            controls.mark_readmitted(self._store, now.unblocked)

        if self._is_wider:
            self._is_wider = False
            self._intervals.work = readmit_where(self._store, self._plan, Reason.OUT_OF_SCOPE, bool)
        elif now.unblocked and time.monotonic() > self._unblock_at:
            self._intervals.work = unblock()
