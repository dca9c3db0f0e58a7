"""What a store must do to be a frontier. tests/frontier runs one suite against each.

Invariants:

1. An id is queued once. From then on it is in one place: its host's queue, deferred, leased,
   parked, scheduled for a revisit, or done.
2. A host is leased only while it is due, not held, and has fewer turns open than it has slots.
   Each lease opens a turn, `release` closes it, and `settle` ends the lease.
3. Within a host, the lowest priority goes first, and then the longest queued. Among the hosts that
   may be leased, the one whose next entry has the lowest goes first, and then the longest due.
   A tie between a movable entry and a fixed one may go either way.
4. A lease that is not renewed in time goes back to the front of its queue, and its token is
   dead: it can still make its host wait, and change nothing else.
5. An entry at the priority BACKGROUND or -BACKGROUND is a *background fetch*, and never gets
   another priority. Background fetches can also be leased on their own, from the hosts that have
   been due the longest.
6. Every step may be run twice. All times are by the store's clock.

A store knows nothing of URLs: payloads, reasons and state are opaque ASCII text, except that a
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

# A state holds the named values of one host, or of one section of the crawl's state.
State = dict[str, str]
# Changes hold new values by host or by section. An empty value deletes its name.
Changes = Mapping[str, Mapping[str, str]]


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
    movable: bool = False  # A movable entry can be found by its id, which costs memory.


class How(StrEnum):
    BY = "by"
    TO = "to"
    UP_TO = "up_to"  # The move applies only if it lowers the entry's priority.


class Move(NamedTuple):
    """A change of priority."""

    id: int
    host: str
    how: How
    priority: float
    remark: str = ""  # If this is given, it replaces the remark of an entry that moves.

    def applied_to(self, priority: float | None) -> float:
        """Return the priority after this move. `priority` is None for an entry not yet queued."""
        if priority is None or self.how is How.TO:
            return self.priority
        return priority + self.priority if self.how is How.BY else min(priority, self.priority)


class Parked(NamedTuple):
    """A URL that was refused, kept in case the rules change."""

    id: int
    host: str
    reason: str
    payload: str
    rank: int = 0  # If a URL is parked several times, the record with the lowest rank is kept.


class Done(NamedTuple):
    id: int
    host: str
    pages: int = 0
    size: int = 0


class Lease(NamedTuple):
    token: str
    host: str
    payload: str
    host_pages: int  # This many of the host's leases have been settled as pages.
    host_leases: int  # This many leases on the host were open before this one.
    priority: float | None = None  # Only a movable entry reports its priority.


class Grant(NamedTuple):
    leases: list[Lease]
    states: dict[str, State]  # These are the states of the hosts of the leases.
    next_in: float | None  # More might be leased after this many seconds, as far as is known.

    def plus(self, other: "Grant") -> "Grant":
        waits = (wait for wait in (self.next_in, other.next_in) if wait is not None)
        next_in = min(waits, default=None)
        return Grant(self.leases + other.leases, self.states | other.states, next_in)


class Release(NamedTuple):
    token: str
    host: str
    wait: float = 0.0
    slots: int = 0  # With 0, no request was made, and the host keeps its slots, pace and place.
    pace: float = 0.0  # The host waits this long after a later turn that is never released.
    hold: str = ""  # If a reason is given, the host gets no more leases until `clear_holds`.


class Fate(StrEnum):
    DONE = "done"
    RETURN = "return"  # The entry goes back to the front of its queue, unchanged.
    DEFER = "defer"  # The entry goes to the back of its queue after a wait.
    PARK = "park"
    SCHEDULE = "schedule"
    # The page counts as fetched, but its lease stays open, to be settled again once the page is in
    # shared storage. Only a fleet's store knows this fate, since only it outlasts a worker's disk.
    UNPUBLISHED = "unpublished"


class Settlement(NamedTuple):
    token: str
    host: str
    fate: Fate = Fate.DONE
    pages: int = 0  # The pages and the size count towards the budgets.
    size: int = 0
    payload: str = ""  # DEFER, PARK and SCHEDULE store this payload.
    priority: float = 0  # DEFER queues the entry at this priority, as a fixed entry.
    wait: float = 0.0  # DEFER waits this long.
    id: int = 0  # PARK and SCHEDULE store the entry under this id.
    reason: str = ""  # PARK stores this reason.
    due: float = 0.0  # SCHEDULE stores this due time.


class HostQueue(NamedTuple):
    name: str
    queued: int
    pages: int
    due_in: float
    hold: str
    pace: float  # This is the host's latest ordinary wait between requests.


@dataclass(frozen=True)
class Tally:
    """The counts of a whole frontier."""

    queued: int = 0  # This count includes the entries that are deferred or held.
    held: int = 0
    leased: int = 0  # This count leaves out the leases that only wait to be published.
    hosts: int = 0
    pages: int = 0
    size: int = 0
    moves: int = 0  # This count grows whenever work is added or settled.
    # This many of the queued entries are background fetches that no hold stops.
    background: int = 0
    unpublished: int = 0  # These leases are counted in `pages` and `size` unless they run out.

    @property
    def left(self) -> int:
        """Return the number of entries that are not done yet, held or not."""
        return self.queued + self.leased + self.unpublished

    @property
    def active(self) -> int:
        return self.queued - self.held + self.leased


class Frontier(Protocol):
    """The steps of a crawl, as taken by one worker."""

    def add(self, entries: Sequence[Queued]) -> None:
        """Queue the entries that were never queued, even if they are parked."""

    def park(self, entries: Sequence[Parked]) -> None:
        """Park the entries that were never queued."""

    def move(self, moves: Sequence[Move], operation: str) -> None:
        """Apply the moves to queued, movable entries, unless this repeats the last operation."""

    def lease(self, limit: int, ttl: float, *, background: bool = False) -> Grant:
        """Lease up to `limit` entries for `ttl` seconds, or only background fetches."""

    def lease_unqueued(self, wanted: Sequence[tuple[str, str]], ttl: float) -> Grant:
        """Lease payloads that were never queued, each as a background fetch at its host.

        A host is passed over if it could not be leased a background fetch now, or if it has an
        entry at -BACKGROUND, such as its robots.txt.
        """

    def renew(self, leases: Sequence[Lease], ttl: float) -> None:
        """Let the leases that are still open last for `ttl` seconds from now."""

    def release(self, releases: Sequence[Release]) -> None:
        """Close the turns of leases, and say when each host may be asked again."""

    def settle(self, settlements: Sequence[Settlement]) -> None:
        """End leases, and send each entry where its fate says."""

    def set_host_state(self, changes: Changes) -> None:
        """Change the state of hosts, which every lease on them carries."""

    def set_crawl_state(self, changes: Changes) -> None:
        """Change sections of the crawl's state. The changes to one section are made in order."""

    def tally(self) -> Tally: ...

    def together(self) -> AbstractContextManager[None]:
        """Announce several steps, which a store may then write in one transaction."""


class Administration(Protocol):
    """The calls that inspect a frontier or rearrange it."""

    def reopen(self, pace: float) -> None:
        """Take back this worker's leases.

        A host whose turn was left open waits for its own pace, and at least for `pace`.
        """

    def clear_holds(self, max_wait: float) -> None:
        """Clear the holds on the hosts that are due within `max_wait`."""

    def set_pace(self, host: str, pace: float) -> None:
        """Give a known host this pace, and have its present wait grow or shrink by as much."""

    def readmit(self, entries: Sequence[Queued]) -> None:
        """Queue those of the entries that are parked."""

    def requeue(self, place: Callable[[str], Queued]) -> None:
        """Queue each fixed entry anew, as `place` says for its payload."""

    def movable(self) -> Iterator[list[Queued]]:
        """Yield the queued, movable entries in batches. Each is quick, and may be empty."""

    def set_host_weight(self, weight: float) -> None:
        """Let each entry that a host has queued lower the host's priority by `weight`."""

    def restore(self, entries: Sequence[Done]) -> None:
        """Count the entries that were never queued as done. An entry that is parked stays so."""

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        """Return the ids of the entries that were neither queued nor parked."""

    def now(self) -> float: ...

    def parked(self) -> Iterator[Parked]: ...

    def refusals(self) -> dict[str, int]:
        """Return the number of parked entries for each reason."""

    def pending(self, host: str | None = None) -> Iterator[str]:
        """Yield the payloads that are queued, deferred or leased."""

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
