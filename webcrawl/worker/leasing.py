"""What a step leases, from which of the two queues, and when the crawl is over."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.budget import drained, lease_within
from webcrawl.frontier.contract import Grant, Store, Tally
from webcrawl.worker.controls import ControlWatcher
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher

TALLY_INTERVAL = 0.5

_WAIT_FOR_BUDGET = 0.05
_IMMINENT = 0.005
_SUBRESOURCE_POLL = 0.02
# Multiples of the golden ratio spread evenly, and so never fall in with a host's delay.
_GOLDEN = (math.sqrt(5) - 1) / 2


class Demand(NamedTuple):
    """What the dispatcher asks of one step."""

    room: int  # This many more leases can be worked on.
    subresources: Sequence[tuple[str, str]]  # The browser waits for these hosts and payloads.
    unsettled: int  # The responses of the open leases have this many bytes.
    idle: bool  # No lease is open.


@dataclass(eq=False)
class Leasing:
    """The policy of leasing. Its methods run in the store executor."""

    _frontier: Store
    _plan: Plan
    _seconds: Callable[[], float]
    _refresher: Refresher
    _watcher: ControlWatcher
    # This is called at each step, and is told whether the frontier is drained.
    _expects_more: Callable[[bool], bool] | None = None

    def __post_init__(self) -> None:
        self.tally = Tally()
        self.spent: Reason | None = None  # This is the budget that has run out.
        self.is_stopped = False  # Background fetches go on if that budget is only max_pages.
        self._budget = self._plan.budget
        self._ttl = self._plan.tuning.lease_time
        self.holds: dict[str, str] = {}  # Subresources wait in vain for these hosts.
        self._turn = 0.0
        self._tallied_at = self._looked_at = self._stepped_at = self._quiet_until = -math.inf

    @property
    def is_halted(self) -> bool:
        return self.is_stopped or self._watcher.controls.paused

    def begin(self) -> None:
        self._stepped_at = time.monotonic()  # An outage may fall on the very first step.

    def lease(self, demand: Demand, *, closing: bool) -> tuple[Grant, bool]:
        """Return the leases, and whether the crawl is over."""
        room, subresources, unsettled, idle = demand
        self._check_budget(unsettled, idle)
        self.holds = self._holds_of(subresources)
        if self._is_recovering():
            return Grant([], {}, None), False
        if not (closing or self.is_stopped):
            self._watcher.poll()
            self._refresher.poll()
        room = 0 if self.is_halted else room
        grant = Grant([], {}, None)
        if subresources and not self.is_halted:
            grant = self._lease_unqueued(subresources, room)
        grant = grant.plus(self._from_both(room) if self._has_background else self._discover(room))
        return grant, self._is_over(idle and not grant.leases, closing)

    def wait_time(self, grant: Grant, demand: Demand) -> float:
        """Return the seconds until the next step, if nothing happens first."""
        if grant.next_in is None or self.is_halted or not (demand.room or demand.subresources):
            return TALLY_INTERVAL
        if grant.next_in == 0 and not grant.leases and self._budget.pages:
            return _WAIT_FOR_BUDGET
        return min(max(grant.next_in, 0.001 if demand.room else _SUBRESOURCE_POLL), TALLY_INTERVAL)

    def _check_budget(self, unsettled: int, idle: bool) -> None:
        if idle or self._budget.size or time.monotonic() - self._tallied_at > TALLY_INTERVAL:
            self.tally, self._tallied_at = self._frontier.tally(), time.monotonic()
        run = self._refresher.run
        in_run = self.tally.size + unsettled - run.size, self._seconds() - run.seconds
        stop = self._budget.spent(0 if self._has_background else self.tally.pages, *in_run)
        self.spent = stop or self._budget.spent(self.tally.pages, *in_run)
        self.is_stopped = stop is not None

    def _holds_of(self, subresources: Sequence[tuple[str, str]]) -> dict[str, str]:
        if not subresources or time.monotonic() - self._looked_at < TALLY_INTERVAL:
            return {}
        self._looked_at = time.monotonic()
        hosts = {name: self._frontier.host(name) for name, _ in subresources}
        holds = {name: host.hold for name, host in hosts.items() if host and host.hold}
        return {name: hold for name, hold in holds.items() if hold != Reason.MAX_PAGES_PER_HOST}

    def _is_recovering(self) -> bool:
        """Return whether to hold off after an outage, while other workers renew their leases."""
        now = time.monotonic()
        if now - self._stepped_at > max(self._ttl / 2, 2 * TALLY_INTERVAL):
            self._quiet_until = now + self._ttl / 4
        self._stepped_at = now
        return now < self._quiet_until

    def _discover(self, room: int) -> Grant:
        """Lease in order of priority. Revisits come last, and so take what new pages leave."""
        return lease_within(self._frontier, room, self._ttl, self._budget.pages)

    def _from_both(self, room: int) -> Grant:
        revisit = partial(self._frontier.lease, ttl=self._ttl, background=True)
        ways: list[Callable[[int], Grant]] = [revisit, self._discover]
        first, second = ways if self._turn < self._plan.tuning.refresh_share else reversed(ways)
        one = first(room)
        if room and not one.leases and one.next_in and one.next_in < _IMMINENT:
            return one  # Otherwise the other queue would take the host that is about to be due.
        both = one.plus(second(room - len(one.leases)))
        if both.leases:
            self._turn = (self._turn + _GOLDEN) % 1
        return both

    def _lease_unqueued(self, subresources: Sequence[tuple[str, str]], room: int) -> Grant:
        """Lease subresource fetches, and the background fetches that they may be waiting for.

        Pages in the browser may fill all the room while a subresource waits for a robots.txt.
        """
        grant = self._frontier.lease_unqueued(subresources, self._ttl)
        grant = grant._replace(next_in=_SUBRESOURCE_POLL)
        if room or grant.leases:
            return grant
        return grant.plus(self._frontier.lease(len(subresources), self._ttl, background=True))

    @property
    def _has_background(self) -> bool:
        """Return whether there are background fetches that take turns with new pages."""
        return self._plan.wants_resources or self._refresher.run.is_open

    def _is_over(self, idle: bool, closing: bool) -> bool:
        if self.is_stopped:
            return idle and not self.tally.unpublished
        seems_over = idle and self._is_drained()
        if closing:
            return seems_over
        more = bool(self._expects_more and self._expects_more(seems_over))
        # Work that another worker took in meanwhile shows in a second look.
        others = (self._refresher, self._watcher)
        is_last = seems_over and not (more or any(one.expects_more() for one in others))
        return is_last and self._is_drained()

    def _is_drained(self) -> bool:
        if self._has_background and self.tally.background:
            return False
        return drained(self._frontier, self.tally, leave_queued=bool(self.spent))
