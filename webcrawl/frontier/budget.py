"""Budgets that hold for a whole fleet, and the test for the end of a crawl."""

from dataclasses import dataclass

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Fate, Frontier, Grant, Release, Settlement, Tally


@dataclass(frozen=True)
class Budget:
    pages: int | None = None
    size: int | None = None
    seconds: float | None = None

    def spent(self, pages: int, size: int, seconds: float) -> Reason | None:
        if self.pages is not None and pages >= self.pages:
            return Reason.MAX_PAGES
        if self.size is not None and size >= self.size:
            return Reason.MAX_BYTES
        if self.seconds is not None and seconds >= self.seconds:
            return Reason.MAX_TIME
        return None


def lease_within(frontier: Frontier, limit: int, ttl: float, max_pages: int | None) -> Grant:
    """Lease no more entries than could all become pages without passing `max_pages`.

    Every open lease reserves a page. Workers that race for the last ones look again after leasing
    and hand back the excess. The last of them to look sees all that the others kept, so the budget
    holds across shards without a lock.
    """
    if max_pages is None:
        return frontier.lease(limit, ttl)
    grant = frontier.lease(max(min(limit, _room(frontier, max_pages)), 0), ttl)
    if not grant.leases or (room := _room(frontier, max_pages)) >= 0:
        return grant
    kept, excess = grant.leases[:room], grant.leases[room:]
    frontier.release([Release(lease.token, lease.host) for lease in excess])
    frontier.settle([Settlement(lease.token, lease.host, Fate.RETURN) for lease in excess])
    return grant._replace(leases=kept)


def _room(frontier: Frontier, max_pages: int) -> int:
    tally = frontier.tally()
    return max_pages - tally.pages - tally.leased


def drained(frontier: Frontier, tally: Tally, *, leave_queued: bool = False) -> bool:
    """Return whether no work is left, given a tally that was just taken.

    Shards are counted one after another, so one idle tally can miss work that moved between them.
    Two equal tallies cannot.
    """
    to_fetch = tally.leased if leave_queued else tally.active
    return to_fetch + tally.unpublished == 0 and frontier.tally() == tally
