"""The Redis store, for a fleet. The steps themselves are in lua/."""

import json
import math
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from webcrawl.frontier.contract import (
    Done,
    Fate,
    Grant,
    HostState,
    Lease,
    Move,
    Notes,
    Parked,
    Queued,
    Release,
    Settlement,
    Tally,
)
from webcrawl.frontier.feed import Feed
from webcrawl.frontier.redis_index import RedisIndex
from webcrawl.frontier.redis_queues import Queues, as_row, exact
from webcrawl.frontier.shards import CrawlLostError, RolledBackError, Shards

_PAGE = 1000


class RedisStore:
    """The client must decode its responses."""

    def __init__(self, shards: Shards, worker: str, *, poll: float = 0.25) -> None:
        self.shards = shards
        self.feed = Feed(shards)
        self._client = shards.client
        self._worker = worker
        self.index = RedisIndex(shards)
        self._queues = Queues(shards)
        # A shard is asked for leases when it said that it would have some, when we have changed
        # it, and every `poll` seconds for what other workers have done.
        self._poll = poll
        self._ask_at = dict.fromkeys(shards, -math.inf)
        self._marks: dict[int, int] = {}  # by shard: how many of our additions it has confirmed
        with shards.errors():
            seconds, microseconds = self._client.time()
        self._clock_offset: float = seconds + microseconds / 1e6 - time.monotonic()

    def add(self, entries: Sequence[Queued]) -> None:
        self._note(self._step("add", list(map(as_row, entries))))

    def park(self, entries: Sequence[Parked]) -> None:
        rows = [(self.shards.of_host(e.host), (str(e.id), *e[1:])) for e in entries]
        self._note(self.shards.run_each("park", rows, self._worker))

    def _note(self, marks: Iterable[tuple[int, int]]) -> None:
        for shard, mark in marks:
            if mark <= self._marks.get(shard, 0):
                raise RolledBackError(self.shards.crawl_id)
            self._marks[shard] = mark

    def _check_marks(self) -> None:
        """A lease must not end if Redis has forgotten the links or the notes that its page gave."""
        keys = [self.shards.key(shard, "marks") for shard in self._marks]
        marks = self.shards.ask(("HGET", key, self._worker) for key in keys)
        if any(int(m or 0) < ours for m, ours in zip(marks, self._marks.values(), strict=True)):
            self.tally()  # raises if the whole crawl is gone
            raise RolledBackError(self.shards.crawl_id)

    def move(self, moves: Sequence[Move], operation: str) -> None:
        rows = [
            (n, m.host, str(m.id), m.how, exact(m.priority), m.remark) for n, m in enumerate(moves)
        ]
        self._step("move", rows, operation)

    def lease(self, limit: int, ttl: float) -> Grant:
        leases: list[Lease] = []
        notes: dict[str, Notes] = {}
        for shard, hosts in self._shares(limit).items():
            if len(leases) >= max(limit, 1):
                break
            [reply] = self._lease_from([shard], limit=limit - len(leases), hosts=hosts, ttl=ttl)
            leases += (Lease(*row[:5], *map(float, row[5:])) for row in reply["leases"])
            for host, flat in dict(reply["notes"]).items():
                notes[host] = dict(_pairs(flat))
        now = time.monotonic()
        next_in = max(min(self._ask_at.values()) - now, 0.0)
        return Grant(leases, notes, now + self._clock_offset, next_in)

    def _shares(self, limit: int) -> dict[int, int]:
        """How many of the best hosts each shard has, the shard with the very best first.

        With a limit of 0 the shards are still asked, since that is what ends stale leases.
        """
        now = time.monotonic()
        due = [shard for shard, at in self._ask_at.items() if at <= now]
        if len(due) < 2:
            return dict.fromkeys(due, limit)
        offers = [
            (float(priority), place, shard)
            for shard, reply in zip(due, self._lease_from(due, offers=limit), strict=True)
            for place, priority in _pairs(reply["offers"])
        ]
        return Counter(shard for _, _, shard in sorted(offers)[:limit])

    def _lease_from(self, shards: list[int], **wanted: float) -> list[Any]:
        asked = {"worker": self._worker, "operation": secrets.token_hex(6)}
        calls = [
            (shard, {"limit": 0, "hosts": 0, "offers": 0, **asked, **wanted}) for shard in shards
        ]
        replies, now = list(map(json.loads, self.shards.run_all("lease", calls))), time.monotonic()
        for shard, reply in zip(shards, replies, strict=True):
            self._clock_offset = reply["now"] - now
            self._ask_at[shard] = now + min(reply.get("next_in", math.inf), self._poll)
        return replies

    def renew(self, leases: Sequence[Lease], ttl: float) -> None:
        rows = [(self.shards.of_host(lease.host), (lease.token, ttl)) for lease in leases]
        self.shards.run_each("renew", rows)

    def release(self, releases: Sequence[Release]) -> None:
        self._step("release", releases)

    def settle(self, settlements: Sequence[Settlement]) -> None:
        rows = [
            (
                s.token,
                s.host,
                s.fate,
                s.pages,
                s.size,
                s.payload,
                exact(s.priority),
                s.wait,
                str(s.id),
                s.reason,
            )
            for s in settlements
        ]
        if any(s.fate in (Fate.DONE, Fate.PARK) for s in settlements):
            self._check_marks()
        self._step("settle", rows)

    def annotate(self, notes: Mapping[str, Notes]) -> None:
        rows = [(host, *note) for host, changes in notes.items() for note in changes.items()]
        sharded = [(self.shards.of_host(row[0]), row) for row in rows]
        self._note(self.shards.run_each("annotate", sharded, self._worker))

    def _step(
        self, script: str, rows: Sequence[Sequence[Any]], *more: str
    ) -> list[tuple[int, Any]]:
        """Run a step that can make hosts ready. Each row names its host second."""
        sharded = [(self.shards.of_host(row[1]), row) for row in rows]
        replies = self.shards.run_each(script, sharded, self._worker, *more)
        for shard, _ in replies:
            self._ask_at[shard] = min(self._ask_at[shard], time.monotonic())
        return replies

    def tally(self) -> Tally:
        tallies = self._each_shard("HGETALL", "tally")
        if not all(tallies):
            raise CrawlLostError(self.shards.crawl_id)
        return Tally(**_summed(tallies))

    def together(self) -> AbstractContextManager[None]:
        return nullcontext()

    def reopen(self, pace: float, max_wait: float) -> None:
        for shard in self.shards:
            asked = {"worker": self._worker, "pace": pace, "max_wait": max_wait}
            self.shards.run("reopen", shard, asked)
            self._ask_at[shard] = -math.inf

    def readmit(self, entries: Sequence[Queued]) -> None:
        self._step("readmit", list(map(as_row, entries)))

    def requeue(self, place: Callable[[str], Queued]) -> None:
        self._queues.requeue(place)

    def movable(self) -> Iterator[list[Queued]]:
        return self._queues.movable()

    def favour_size(self, weight: float) -> None:
        self.shards.run_all("favour_size", [(shard, weight) for shard in self.shards])

    def restore(self, entries: Sequence[Done]) -> None:
        self._step("restore", [(str(entry.id), *entry[1:]) for entry in entries])

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        rows = [(self.shards.of_host(entry.host), [str(entry.id)]) for entry in entries]
        return {int(id_) for _, ids in self.shards.run_each("unknown", rows) for id_ in ids}

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def parked(self) -> Iterator[Parked]:
        with self.shards.errors():
            for shard in self.shards:
                key = self.shards.key(shard, "parked")
                for id_, record in self._client.hscan_iter(key, count=_PAGE):
                    yield Parked(int(id_), *json.loads(record))

    def refusals(self) -> dict[str, int]:
        return dict(+_summed(self._each_shard("HGETALL", "refusals")))

    def pending(self, host: str | None = None) -> Iterator[str]:
        return self._queues.pending(host)

    def host(self, name: str) -> HostState | None:
        return next(self._hosts([name]), None)

    def held(self) -> list[HostState]:
        return list(self._hosts(sorted(set().union(*self._each_shard("SMEMBERS", "held")))))

    def _hosts(self, names: list[str]) -> Iterator[HostState]:
        hosts = self.shards.ask(("HGETALL", self._host_key("host", name)) for name in names)
        for name, host in zip(names, hosts, strict=True):
            if host:
                due_in = max(float(host["due"]) - self.now(), 0.0)
                yield HostState(name, int(host["queued"]), int(host["pages"]), due_in, host["hold"])

    def notes(self, host: str) -> Notes:
        return dict(self.shards.ask([("HGETALL", self._host_key("notes", host))])[0])

    def shared(self) -> dict[str, str]:
        facts = dict(self.shards.ask([("HGETALL", self.shards.shared_key)])[0])
        facts.pop("shards", None)
        return facts

    def share(self, facts: Mapping[str, str]) -> None:
        self.shards.ask(("HSET", self.shards.shared_key, *fact) for fact in facts.items())

    def close(self) -> None:
        self._client.close()

    def _host_key(self, kind: str, host: str) -> str:
        return self.shards.key(self.shards.of_host(host), f"{kind}:{host}")

    def _each_shard(self, command: str, name: str) -> list[Any]:
        return self.shards.ask((command, self.shards.key(shard, name)) for shard in self.shards)


def _pairs(flat: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Lua gives an empty list as an empty object."""
    members = iter(flat)
    return zip(members, members, strict=True)


def _summed(hashes: Iterable[Mapping[str, str]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for counts in hashes:
        total.update({name: int(count) for name, count in counts.items()})
    return total
