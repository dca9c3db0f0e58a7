"""The order in which a host's URLs are fetched."""

from collections.abc import Callable

from webcrawl.frontier.contract import Parked, Queued
from webcrawl.frontier.entry import Entry
from webcrawl.outcomes import Reason, Role

ORDERS: dict[str, Callable[[Entry], int]] = {
    "bfs": lambda entry: entry.depth,
    "dfs": lambda entry: -entry.depth,
}

_ROBOTS = -(2**44)
_REDIRECT = -(2**43)
_DEMOTION = 2**41
_BOOST_STEP = 2**20


def priority(entry: Entry, order: str) -> int:
    """The lowest goes first. A redirect is followed at once, as a browser would follow it."""
    if entry.role is Role.ROBOTS:
        return _ROBOTS
    if entry.demotions:  # the deepest first: if a suspect tree has leaves, that finds them soonest
        return _DEMOTION - entry.depth
    if entry.chain:
        return _REDIRECT
    boost = max(-_BOOST_STEP, min(entry.boost, _BOOST_STEP))
    return ORDERS[order](entry) - boost * _BOOST_STEP


def links_can_overtake(order: str) -> bool:
    """Whether a page's links may belong ahead of what its host has queued.

    If so, the host's next URL is not chosen until those links are in.
    """
    return order != "bfs"


def queued(entry: Entry, order: str) -> Queued:
    return Queued(entry.id, entry.host, priority(entry, order), entry.encode())


def parked(entry: Entry, reason: Reason) -> Parked:
    rank = entry.depth + (2**30 if entry.nofollow else 0)
    return Parked(entry.id, entry.host, reason, entry.encode(), rank)
