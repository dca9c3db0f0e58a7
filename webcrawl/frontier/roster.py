"""Who works on a crawl. The records are kept as the notes of a host that cannot exist."""

import json
from typing import NamedTuple

from webcrawl.frontier.contract import Store

REPORT_INTERVAL = 2.0
_SILENCE = 10.0
_HOST = "(workers)"


class Member(NamedTuple):
    name: str
    place: str  # its machine and its job directory
    pages: int
    seconds: float  # towards max_time
    ending: str | None  # of its latest start
    heard_at: float
    fed: bool = False  # whether it has taken URLs from the feed

    def state(self, now: float) -> str:
        return {"shutdown": "paused"}.get(self.ending or "", self.ending) or (
            "running" if now - self.heard_at < _SILENCE else "silent"
        )


def report(store: Store, member: Member) -> None:
    store.annotate({_HOST: {member.name: json.dumps(member)}})


def running(store: Store) -> list[Member]:
    return [member for member in members(store) if member.state(store.now()) == "running"]


def members(store: Store) -> list[Member]:
    return sorted(Member(*json.loads(record)) for record in store.notes(_HOST).values())
