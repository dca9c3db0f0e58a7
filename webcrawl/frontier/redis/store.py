"""The Redis store, for a fleet. The steps themselves are in lua/."""

import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from webcrawl.frontier.contract import (
    Changes,
    Done,
    Fate,
    Grant,
    HostQueue,
    Lease,
    Move,
    Parked,
    Queued,
    Release,
    Settlement,
    State,
    Tally,
    flattened,
)
from webcrawl.frontier.redis import queues
from webcrawl.frontier.redis.errors import CrawlLostError
from webcrawl.frontier.redis.feed import Feed
from webcrawl.frontier.redis.index import RedisIndex
from webcrawl.frontier.redis.journal import Journal
from webcrawl.frontier.redis.leasing import ShardLeaser, pairs
from webcrawl.frontier.redis.queues import as_row, exact
from webcrawl.frontier.redis.schedule import RedisSchedule
from webcrawl.frontier.redis.shards import Shards


class RedisStore:
    """A crawl in Redis, as one worker sees it. The client must decode its responses."""

    def __init__(self, shards: Shards, worker: str, *, poll: float = 0.25) -> None:
        self.shards = shards
        self.feed = Feed(shards.client, shards.crawl_id)
        self._client = shards.client
        self._worker = worker
        self.index = RedisIndex(shards)
        self._leaser = ShardLeaser(shards, worker, poll)
        self.schedule = RedisSchedule(shards, self._leaser.mark_changed)
        self._journal = Journal(shards, worker)

    def add(self, entries: Sequence[Queued]) -> None:
        for shard in self._journal.run("add", map(as_row, entries)):
            self._leaser.mark_changed(shard)

    def park(self, entries: Sequence[Parked]) -> None:
        self._journal.run("park", ((str(entry.id), *entry[1:]) for entry in entries))

    def move(self, moves: Sequence[Move], operation: str) -> None:
        rows = [
            (n, m.host, str(m.id), m.how, exact(m.priority), m.remark) for n, m in enumerate(moves)
        ]
        self._step("move", rows, operation)

    def lease(self, limit: int, ttl: float, *, background: bool = False) -> Grant:
        return self._leaser.lease(limit, ttl, background)

    def lease_unqueued(self, wanted: Sequence[tuple[str, str]], ttl: float) -> Grant:
        asked = [(f"{self._worker}.{secrets.token_hex(6)}", *one, ttl) for one in wanted]
        rows = [row for _, got in self.shards.run_by_host("lease_unqueued", asked) for row in got]
        leases = [Lease(token, host, payload, 0, 0) for token, host, payload, _ in rows]
        return Grant(leases, {host: dict(pairs(state)) for _, host, _, state in rows}, None)

    def renew(self, leases: Sequence[Lease], ttl: float) -> None:
        self.shards.run_by_host("renew", ((lease.token, lease.host, ttl) for lease in leases))

    def release(self, releases: Sequence[Release]) -> None:
        self._step("release", releases)

    def settle(self, settlements: Sequence[Settlement]) -> None:
        rows = [(*s[:6], exact(s.priority), s.wait, str(s.id), *s[9:]) for s in settlements]
        if any(s.fate not in (Fate.RETURN, Fate.DEFER) for s in settlements):
            self._journal.restore()
        self._step("settle", rows)

    def set_host_state(self, changes: Changes) -> None:
        self._set_state("state", changes)

    def set_crawl_state(self, changes: Changes) -> None:
        self._set_state("crawl", changes)

    def _set_state(self, kind: str, changes: Changes) -> None:
        self._journal.run("set_state", ((kind, *change) for change in flattened(changes)))

    def _step(self, script: str, rows: Sequence[Sequence[Any]], *more: str) -> None:
        """Run a step that can make hosts ready. Each row names its host second."""
        for shard, _ in self.shards.run_by_host(script, rows, self._worker, *more):
            self._leaser.mark_changed(shard)

    def tally(self) -> Tally:
        self._journal.restore()  # Otherwise a crawl could look finished without its lost links.
        tallies = self._each_shard("HGETALL", "counts")
        if not all(tallies):
            raise CrawlLostError(self.shards.crawl_id)
        return Tally(**_summed(tallies))

    def together(self) -> AbstractContextManager[None]:
        return nullcontext()

    def reopen(self, pace: float) -> None:
        self._step_in_all("reopen", {"worker": self._worker, "pace": pace})

    def clear_holds(self, max_wait: float) -> None:
        self._step_in_all("clear_holds", max_wait)

    def set_pace(self, host: str, pace: float) -> None:
        self._step("set_pace", [(pace, host)])

    def _step_in_all(self, script: str, argument: Any) -> None:
        for shard in self.shards:
            self.shards.run(script, shard, argument)
            self._leaser.mark_changed(shard)

    def readmit(self, entries: Sequence[Queued]) -> None:
        self._step("readmit", list(map(as_row, entries)))

    def requeue(self, place: Callable[[str], Queued]) -> None:
        queues.requeue(self.shards, place)

    def movable(self) -> Iterator[list[Queued]]:
        return queues.movable(self.shards)

    def set_host_weight(self, weight: float) -> None:
        self.shards.run_all("set_host_weight", [(shard, weight) for shard in self.shards])

    def restore(self, entries: Sequence[Done]) -> None:
        self._step("restore", [(str(entry.id), *entry[1:]) for entry in entries])

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        rows = [(str(entry.id), entry.host) for entry in entries]
        return {int(id_) for _, ids in self.shards.run_by_host("unknown", rows) for id_ in ids}

    def now(self) -> float:
        return self._leaser.now()

    def parked(self) -> Iterator[Parked]:
        for _, page in self.shards.scan(self._client.hscan_iter, "parked"):
            yield from (Parked(int(id_), *json.loads(record)) for id_, record in page)

    def refusals(self) -> dict[str, int]:
        return dict(_summed(self._each_shard("HGETALL", "refusals")))

    def pending(self, host: str | None = None) -> Iterator[str]:
        return queues.pending(self.shards, host)

    def host(self, name: str) -> HostQueue | None:
        return next(self._hosts([name]), None)

    def hosts(self) -> Iterator[HostQueue]:
        for _, names in self.shards.scan(self._client.sscan_iter, "hosts"):
            yield from self._hosts(names)

    def held(self) -> list[HostQueue]:
        return list(self._hosts(sorted(set().union(*self._each_shard("SMEMBERS", "held")))))

    def _hosts(self, names: list[str]) -> Iterator[HostQueue]:
        hosts = self.shards.ask(("HGETALL", self._host_key("host", name)) for name in names)
        for name, host in zip(names, hosts, strict=True):
            if host:
                due_in = max(float(host["due"]) - self.now(), 0.0)
                counts = int(host["queued"]), int(host["pages"])
                yield HostQueue(name, *counts, due_in, host["hold"], float(host["pace"]))

    def host_state(self, host: str) -> State:
        return dict(self.shards.ask([("HGETALL", self._host_key("state", host))])[0])

    def crawl_state(self, section: str) -> State:
        return dict(self.shards.ask([("HGETALL", self._host_key("crawl", section))])[0])

    def close(self) -> None:
        self._client.close()

    def _host_key(self, kind: str, host: str) -> str:
        return self.shards.key(self.shards.of_host(host), f"{kind}:{host}")

    def _each_shard(self, command: str, name: str) -> list[Any]:
        return self.shards.ask((command, self.shards.key(shard, name)) for shard in self.shards)


def _summed(hashes: Iterable[Mapping[str, str]]) -> Counter[str]:
    """Add up the counts in the hashes of all shards, leaving out those that are zero."""
    return sum((Counter({n: int(v) for n, v in counts.items()}) for counts in hashes), Counter())
