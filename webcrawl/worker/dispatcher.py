"""The worker's side of the frontier: an outbox of changes, and a buffer of leases.

Callers only touch these buffers. One task carries the outbox to the store and brings leases
back, so the busier the crawl, the more each step carries.
"""

import asyncio
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from webcrawl.fetch.spooling import MemoryBudget
from webcrawl.frontier.contract import (
    Changes,
    Fate,
    Grant,
    Lease,
    Move,
    Parked,
    Queued,
    Release,
    Settlement,
    State,
    Store,
)
from webcrawl.frontier.host import Host
from webcrawl.frontier.schedule import Scheduled
from webcrawl.worker.executor import StoreExecutor, until_set
from webcrawl.worker.leasing import Demand, Leasing
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Answer, Subresources

_RENEWALS_PER_LEASE = 5
# A step waits its turn in the reactor, so the busier that is, the fewer requests are begun.
_LEASES_PER_STEP = 32
_LARGE_BODIES = 64 * 1024**2
_UNCOMMITTED_PER_SLOT = 4  # With this limit, a slow disk stops the leasing and fills no memory.


class _Outbox:
    def __init__(self) -> None:
        self.host_state: dict[str, State] = defaultdict(dict)
        self.crawl_state: dict[str, State] = defaultdict(dict)
        self.additions: list[Queued] = []
        self.moves: list[Move] = []
        self.refusals: list[Parked] = []
        self.scheduled: list[Scheduled] = []
        self.releases: list[tuple[float, Release]] = []
        self.settlements: list[Settlement] = []

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def send(self, store: Store, operation: str) -> None:
        """Send all changes, so that a page's links and state arrive before its lease ends."""
        store.set_host_state(self.host_state)  # A redirect's target may need a new cookie.
        store.add(self.additions)
        store.move(self.moves, operation)
        store.park(self.refusals)
        if self.scheduled:
            store.schedule.amend([(entry, "") for entry in self.scheduled])
        store.set_crawl_state(self.crawl_state)
        now = time.monotonic()
        store.release([r._replace(wait=max(r.wait - (now - at), 0)) for at, r in self.releases])
        store.settle(self.settlements)


@dataclass(eq=False)
class Dispatcher:
    _store: Store
    _executor: StoreExecutor
    _plan: Plan
    _leasing: Leasing
    _subresources: Subresources

    def __post_init__(self) -> None:
        self._capacity = self._plan.capacity
        self._ttl = self._plan.tuning.lease_time
        self.memory = MemoryBudget(_LARGE_BODIES)  # A lease holds its share until it is settled.
        self._outbox = _Outbox()
        self._wake = asyncio.Event()
        self._subresources.on_waiting = self._wake.set
        self._ready: deque[tuple[Lease, Host]] = deque()
        self._hosts: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._open: dict[str, Lease] = {}  # A lease is here until its settlement is in the outbox.
        self._unpublished: dict[str, Lease] = {}  # These are renewed too, but take up no room.
        self.awaits_storage = False  # Something that is committed has yet to be published.
        self._is_held_back = False
        self._sizes: dict[str, int] = {}  # These are the sizes of the open leases' responses.
        self._working = 0  # This counts the leases that Scrapy has not yet finished with.
        self._clock_offset = time.time() - time.monotonic()
        self._renewed_at = float("-inf")
        self._over = self._closing = False

    def now(self) -> float:
        """Return the store's time, which all workers agree on."""
        return time.monotonic() + self._clock_offset

    @property
    def is_drained(self) -> bool:
        return self._over and not self._outbox and not self._open

    @property
    def finished(self) -> bool:
        return self.is_drained and not self.awaits_storage

    def add(self, entry: Queued) -> None:
        self._outbox.additions.append(entry)
        self._over = False
        self._wake.set()

    def move(self, moves: list[Move]) -> None:
        self._outbox.moves += moves

    def park(self, entry: Parked) -> None:
        self._outbox.refusals.append(entry)

    def schedule(self, entry: Scheduled) -> None:
        self._outbox.scheduled.append(entry)

    def set_host_state(self, host: str, name: str, text: str) -> None:
        self._outbox.host_state[host][name] = text

    def unsent_state(self, host: str) -> State:
        return dict(self._outbox.host_state.get(host, {}))

    def set_crawl_state(self, changes: Changes) -> None:
        for section, values in changes.items():
            self._outbox.crawl_state[section].update(values)

    def host(self, name: str) -> Host:
        host = self._hosts.get(name)
        if host is None:
            host = self._hosts[name] = Host(name, self.set_host_state)
        return host

    def take(self) -> tuple[Lease, Host] | None:
        if time.monotonic() - self._renewed_at > self._ttl / 2:
            self._return_ready()  # This worker has stalled, and another may have the hosts by now.
        return self._ready.popleft() if self._ready else None

    def release(self, release: Release, at: float, size: int = 0) -> None:
        """End a turn. Its wait runs from the monotonic time `at`. The budget counts `size`."""
        self._outbox.releases.append((at, release))
        self._sizes[release.token] = size
        self._wake.set()

    def make_room(self) -> None:
        """Record that Scrapy has finished with a lease, which may not be settled yet."""
        self._working -= 1
        if self._room() == 1:
            self._wake.set()

    def settle(self, settlement: Settlement) -> None:
        self._outbox.settlements.append(settlement)
        lease = self._open.pop(settlement.token, None) or self._unpublished.pop(settlement.token)
        if settlement.fate is Fate.UNPUBLISHED:
            self._unpublished[lease.token] = lease
        self._sizes.pop(settlement.token, None)
        self.memory.release(settlement.token)
        self._wake.set()

    def hold_back(self, is_held_back: bool) -> None:
        """Take no new pages for a while, or take them again."""
        if is_held_back != self._is_held_back:
            self._is_held_back = is_held_back
            self._wake.set()

    def stop_leasing(self) -> None:
        self._capacity = 0
        self._subresources.abandon(for_good=True)
        self._return_ready()

    def close(self) -> None:
        """Stop leasing, and have `run` return once the outbox is sent."""
        self.stop_leasing()
        self._closing = True
        self._wake.set()

    async def run(self, on_change: Callable[[], None]) -> None:
        self._leasing.begin()
        while not (self._closing and not self._outbox):
            outbox, self._outbox = self._outbox, _Outbox()
            room, held = min(self._room(), _LEASES_PER_STEP), list(self._open.values())
            subresources = self._subresources.wanted() if self._capacity else []
            demand = Demand(room, subresources, sum(self._sizes.values()), idle=not held)
            held += self._unpublished.values()
            operation = secrets.token_hex(6)  # A step that has to be repeated keeps this name.
            grant, over = await self._executor.call(self._step, outbox, operation, held, demand)
            self._over = over and not self._outbox
            self._receive(grant)
            if grant.leases or over or self._leasing.is_stopped:
                on_change()
            if not self._closing:
                await until_set(self._wake, self._leasing.wait_time(grant, demand))

    def _step(
        self, outbox: _Outbox, operation: str, held: list[Lease], demand: Demand
    ) -> tuple[Grant, bool]:
        """Renew, send and lease. No other method of this class runs in the store executor."""
        started = time.monotonic()
        with self._store.together():
            if started - self._renewed_at > self._ttl / _RENEWALS_PER_LEASE:
                self._store.renew(held, self._ttl)
                self._renewed_at = started
            outbox.send(self._store, operation)
            return self._leasing.lease(demand, closing=not self._capacity)

    def _receive(self, grant: Grant) -> None:
        self._clock_offset = self._store.now() - time.monotonic()
        hosts = {name: self.host(name) for name in grant.states}
        for name, host in hosts.items():  # What was written during the step is newer still.
            host.refresh(grant.states[name] | self._outbox.host_state.get(name, {}))
        for lease in grant.leases:
            self._open[lease.token] = lease
            self._ready.append((lease, hosts[lease.host]))
        self._working += len(grant.leases)
        self._subresources.record_granted(grant.leases)
        self._subresources.fail_at(self._leasing.holds)
        if self._leasing.is_halted:
            self._subresources.abandon(for_good=self._leasing.is_stopped)
        if not self._capacity:
            self._return_ready()

    def _return_ready(self) -> None:
        while self._ready:
            lease, _ = self._ready.popleft()
            self.release(Release(lease.token, lease.host), time.monotonic())
            settlement = Settlement(lease.token, lease.host, Fate.RETURN)
            if self._subresources.awaits(lease):
                settlement = self._subresources.end(lease, settlement, Answer())
            self.settle(settlement)
            self.make_room()

    def _room(self) -> int:
        if self._is_held_back:
            return 0
        backlog = self._capacity * _UNCOMMITTED_PER_SLOT - len(self._open)
        return max(min(self._capacity - self._working, backlog), 0)
