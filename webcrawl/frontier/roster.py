"""The roster of a crawl's workers, which is a section of the crawl's state."""

from typing import NamedTuple

from webcrawl.frontier.contract import Store
from webcrawl.frontier.state import Table, record

REPORT_INTERVAL = 2.0
_SILENCE = 10.0


class Member(NamedTuple):
    name: str
    place: str  # This names the worker's machine and its job directory.
    pages: int
    seconds: float  # These count towards max_time.
    ending: str | None  # This says how the worker's latest start ended.
    heard_at: float
    fed: bool = False  # This is true once the worker has taken URLs from the feed.
    rate: float = 0.0  # It has made this many requests a second of late.
    trouble: str = ""  # It holds back for the shared storage, for this reason.
    published: tuple[str, int] | None = None  # Its pages are in a series, up to this piece.

    def state(self, now: float) -> str:
        if self.ending:
            return "paused" if self.ending == "shutdown" else self.ending
        return "running" if now - self.heard_at < _SILENCE else "silent"


_MEMBERS = Table("workers", record(Member))


def report(store: Store, member: Member) -> None:
    _MEMBERS.write(store, {member.name: member})


def running(store: Store) -> list[Member]:
    return [member for member in members(store) if member.state(store.now()) == "running"]


def members(store: Store) -> list[Member]:
    return sorted(_MEMBERS.read(store).values())
