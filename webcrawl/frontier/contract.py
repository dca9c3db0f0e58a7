"""What a store must do to be a frontier. tests/frontier runs one suite against each.

Invariants:

1. An id is queued once. From then on it is in one place: its host's queue, deferred, leased,
   parked, on the shelf or done.
2. A host is leased only while it is due, not held, and has fewer turns open than it has slots.
   Each lease opens a turn, `release` closes it, and `settle` ends the lease.
3. Within a host, the lowest priority goes first, and then the longest queued. Among the hosts that
   may be leased, the one whose next entry has the lowest goes first, and then the longest due.
   A tie between a movable entry and a fixed one may go either way.
4. A lease that is not renewed in time goes back to the front of its queue, and its token is
   dead: it can still make its host wait, and change nothing else.
5. An entry at the priority CHORE or -CHORE is a *chore*, and is never moved or requeued to another.
   Chores can also be leased on their own, from the hosts that have been due the longest.
6. Every step may be run twice. All times are by the store's clock.

A store knows nothing of URLs: payloads, reasons and notes are opaque ASCII text, except that a
payload may end in a tab and a *remark*, which a move can replace.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from webcrawl.frontier.schedule import Schedule
from webcrawl.policy.duplicates.index import Index

BACKGROUND = 2**53
# This is the one hold under which background fetches are still leased on their own.
SPARES_BACKGROUND = "max_pages_per_host"

State = dict[str, str]  # The named values of one host, or of one section of the crawl's state.
Changes = Mapping[str, Mapping[str, str]]  # New values by host or section. "" deletes a value.


def under(prefix: str, state: State) -> State:
    """Return the values whose names begin with `prefix`, by the rest of their names."""
    return {n.removeprefix(prefix): state[n] for n in sorted(state) if n.startswith(prefix)}


def flattened(changes: Changes) -> list[tuple[str, str, str]]:
    """Return each change as a row of its host or section, its name and its value."""
    return [(owner, *change) for owner, values in changes.items() for change in values.items()]


class StoreUnavailableError(Exception):
    """The store did not answer. The same step can be tried again."""


class Queued(NamedTuple):
    id: int
    host: str
    priority: float
    payload: str
    movable: bool = False  # whether it can be found by its id, which costs memory


class How(StrEnum):
    BY = "by"
    TO = "to"
    UP_TO = "up_to"  # if that is lower than the priority that it has


class Move(NamedTuple):
    """A change of priority."""

    id: int
    host: str
    how: How
    priority: float
    remark: str = ""  # if given, an entry that moves takes it

    def applied_to(self, priority: float | None) -> float:
        """As a store would, to an entry that may not be queued yet."""
        if priority is None or self.how is How.TO:
            return self.priority
        return priority + self.priority if self.how is How.BY else min(priority, self.priority)


class Parked(NamedTuple):
    """A URL that was refused, kept in case the rules change."""

    id: int
    host: str
    reason: str
    payload: str
    rank: int = 0  # of several ways to a URL, the lowest is kept


class Done(NamedTuple):
    id: int
    host: str
    pages: int = 0
    size: int = 0


class Lease(NamedTuple):
    token: str
    host: str
    payload: str
    host_pages: int  # settled as pages
    host_leases: int  # open before this one
    priority: float | None = None  # if it is movable


class Grant(NamedTuple):
    leases: list[Lease]
    states: dict[str, State]  # of the hosts of those leases
    next_in: float | None  # until more might be leased, as far as is known

    def plus(self, other: "Grant") -> "Grant":
        waits = (wait for wait in (self.next_in, other.next_in) if wait is not None)
        next_in = min(waits, default=None)
        return Grant(self.leases + other.leases, self.states | other.states, next_in)


class Release(NamedTuple):
    token: str
    host: str
    wait: float = 0.0
    slots: int = 0  # 0 if no request was made: the host keeps its slots, pace and place in line
    pace: float = 0.0  # the wait after a turn that is never released
    hold: str = ""  # a reason to lease nothing more of the host until `clear_holds`


class Fate(StrEnum):
    DONE = "done"
    RETURN = "return"  # to the front of its queue, unchanged
    DEFER = "defer"  # to the back of its queue, after a wait
    PARK = "park"
    SCHEDULE = "schedule"


class Settlement(NamedTuple):
    token: str
    host: str
    fate: Fate = Fate.DONE
    pages: int = 0  # towards the budgets
    size: int = 0
    payload: str = ""  # to defer, park or shelve
    priority: float = 0  # to defer. It comes back fixed
    wait: float = 0.0  # to defer
    id: int = 0  # to park or shelve
    reason: str = ""  # to park
    due: float = 0.0  # to shelve


class HostQueue(NamedTuple):
    name: str
    queued: int
    pages: int
    due_in: float
    hold: str
    pace: float  # its latest ordinary wait


@dataclass(frozen=True)
class Tally:
    queued: int = 0  # deferred and held ones included
    held: int = 0
    leased: int = 0
    hosts: int = 0
    pages: int = 0
    size: int = 0
    moves: int = 0  # grows whenever work is added or settled
    background: int = 0  # among the queued, unless a hold keeps them

    @property
    def active(self) -> int:
        return self.queued - self.held + self.leased


class Frontier(Protocol):
    """The steps of a crawl, as taken by one worker."""

    def add(self, entries: Sequence[Queued]) -> None:
        """Queue those that were never queued, parked or not."""

    def park(self, entries: Sequence[Parked]) -> None:
        """Keep those that were never queued."""

    def move(self, moves: Sequence[Move], operation: str) -> None:
        """Move those that are movable and in a queue, unless this repeats the last operation."""

    def lease(self, limit: int, ttl: float, *, background: bool = False) -> Grant: ...

    def lease_unqueued(self, wanted: Sequence[tuple[str, str]], ttl: float) -> Grant:
        """Lease payloads that were never queued, each as the last of chores, at its host.

        A host is passed over if it could not be leased a chore now, or has one of the first kind.
        """

    def renew(self, leases: Sequence[Lease], ttl: float) -> None: ...

    def release(self, releases: Sequence[Release]) -> None: ...

    def settle(self, settlements: Sequence[Settlement]) -> None: ...

    def set_host_state(self, changes: Changes) -> None:
        """Change the state of hosts, which every lease on them carries."""

    def set_crawl_state(self, changes: Changes) -> None:
        """Change sections of the crawl's state. The changes to one section are made in order."""

    def tally(self) -> Tally: ...

    def together(self) -> AbstractContextManager[None]:
        """A hint that several steps follow, which a store may then write in one go."""


class Administration(Protocol):
    """Looking into a frontier, and rearranging it between runs."""

    def reopen(self, pace: float) -> None:
        """Take back this worker's leases.

        A host whose turn was left open waits for its own pace, and at least for `pace`.
        """

    def clear_holds(self, max_wait: float) -> None:
        """Lift the holds on the hosts that are due within `max_wait`."""

    def set_pace(self, host: str, pace: float) -> None:
        """Give a known host this pace, and have its present wait grow or shrink by as much."""

    def readmit(self, entries: Sequence[Queued]) -> None:
        """Queue those that are parked."""

    def requeue(self, place: Callable[[str], Queued]) -> None:
        """Queue each fixed entry anew, as `place` says for its payload."""

    def movable(self) -> Iterator[list[Queued]]:
        """The movable entries that are queued, in batches, each soon found and some empty."""

    def set_host_weight(self, weight: float) -> None:
        """From now on, each entry that a host has queued lowers its priority by this much."""

    def restore(self, entries: Sequence[Done]) -> None:
        """Count those that were never queued as queued and settled. What is parked stays so."""

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        """The ids of those that were neither queued nor parked."""

    def now(self) -> float: ...

    def parked(self) -> Iterator[Parked]: ...

    def refusals(self) -> dict[str, int]:
        """How many are parked, by reason."""

    def pending(self, host: str | None = None) -> Iterator[str]:
        """The payloads that are queued, deferred or leased."""

    def host(self, name: str) -> HostQueue | None: ...

    def hosts(self) -> Iterator[HostQueue]: ...

    def held(self) -> list[HostQueue]: ...

    def host_state(self, host: str) -> State: ...

    def crawl_state(self, section: str) -> State:
        """Return a section as text. `frontier.state` has the typed accessors that callers use."""


class Store(Frontier, Administration, Protocol):
    @property
    def index(self) -> Index: ...

    @property
    def schedule(self) -> Schedule: ...

    def close(self) -> None: ...
