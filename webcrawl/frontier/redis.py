"""The Redis store, for a fleet. The steps themselves are in lua/."""

import json
import math
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from webcrawl.duplicates.index import BUCKET_SIZE, Original
from webcrawl.frontier.contract import (
    Grant,
    HostState,
    Lease,
    Notes,
    Parked,
    Queued,
    Release,
    Settlement,
    Tally,
)
from webcrawl.frontier.shards import CrawlLostError, Shards

_PAGE = 1000


class RedisStore:
    """The client must decode its responses."""

    def __init__(self, shards: Shards, worker: str, *, poll: float = 0.25) -> None:
        self._shards = shards
        self._client = shards.client
        self._worker = worker
        self.index = RedisIndex(shards)
        # A shard is asked for leases when it said that it would have some, when we have changed
        # it, and every `poll` seconds for what other workers have done.
        self._poll = poll
        self._ask_at = dict.fromkeys(shards, -math.inf)
        with shards.errors():
            seconds, microseconds = self._client.time()
        self._clock_offset = seconds + microseconds / 1e6 - time.monotonic()

    def add(self, entries: Sequence[Queued]) -> None:
        self._step("add", [(str(e.id), e.host, str(e.priority), e.payload) for e in entries])

    def park(self, entries: Sequence[Parked]) -> None:
        rows = [(self._shards.of_host(e.host), (str(e.id), *e[1:])) for e in entries]
        self._shards.run_each("park", rows)

    def lease(self, limit: int, ttl: float) -> Grant:
        leases: list[Lease] = []
        notes: dict[str, Notes] = {}
        started = time.monotonic()
        for shard in sorted(self._ask_at, key=self._ask_at.__getitem__):
            # With a limit of 0 the shards are still asked, since that is what ends stale leases.
            if self._ask_at[shard] > started or len(leases) >= max(limit, 1):
                break
            reply = self._lease_from(shard, limit - len(leases), ttl)
            leases += map(Lease._make, reply["leases"])
            for host, flat in dict(reply["notes"]).items():
                notes[host] = dict(zip(flat[::2], flat[1::2], strict=True)) if flat else {}
        now = time.monotonic()
        next_in = max(min(self._ask_at.values()) - now, 0.0)
        return Grant(leases, notes, now + self._clock_offset, next_in)

    def _lease_from(self, shard: int, limit: int, ttl: float) -> Any:
        operation = secrets.token_hex(6)
        asked = {"worker": self._worker, "operation": operation, "limit": limit, "ttl": ttl}
        reply = json.loads(self._shards.run("lease", shard, asked))
        now = time.monotonic()
        self._clock_offset = reply["now"] - now
        self._ask_at[shard] = now + min(reply.get("next_in", math.inf), self._poll)
        return reply

    def renew(self, leases: Sequence[Lease], ttl: float) -> None:
        rows = [(self._shards.of_host(lease.host), (lease.token, ttl)) for lease in leases]
        self._shards.run_each("renew", rows)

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
                str(s.priority),
                s.wait,
                str(s.id),
                s.reason,
            )
            for s in settlements
        ]
        self._step("settle", rows)

    def annotate(self, notes: Mapping[str, Notes]) -> None:
        rows = [(host, *note) for host, changes in notes.items() for note in changes.items()]
        self._shards.run_each("annotate", [(self._shards.of_host(row[0]), row) for row in rows])

    def _step(self, script: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a step that can make hosts ready. Each row names its host second."""
        sharded = [(self._shards.of_host(row[1]), row) for row in rows]
        for shard in self._shards.run_each(script, sharded):
            self._ask_at[shard] = min(self._ask_at[shard], time.monotonic())

    def tally(self) -> Tally:
        tallies = self._each_shard("HGETALL", "tally")
        if not all(tallies):
            raise CrawlLostError(self._shards.crawl_id)
        return Tally(**_summed(tallies))

    def reopen(self, pace: float, max_wait: float) -> None:
        for shard in self._shards:
            asked = {"worker": self._worker, "pace": pace, "max_wait": max_wait}
            self._shards.run("reopen", shard, asked)
            self._ask_at[shard] = -math.inf

    def readmit(self, entries: Sequence[Queued]) -> None:
        self._step("readmit", [(str(e.id), e.host, str(e.priority), e.payload) for e in entries])

    def parked(self) -> Iterator[Parked]:
        with self._shards.errors():
            for shard in self._shards:
                key = self._shards.key(shard, "parked")
                for id_, record in self._client.hscan_iter(key, count=_PAGE):
                    yield Parked(int(id_), *json.loads(record))

    def refusals(self) -> dict[str, int]:
        return dict(+_summed(self._each_shard("HGETALL", "refusals")))

    def pending(self, host: str | None = None) -> Iterator[str]:
        with self._shards.errors():
            for shard in [self._shards.of_host(host)] if host else self._shards:
                prefix = self._shards.key(shard)
                leased = [json.loads(lease)[:3] for lease in self._client.hvals(prefix + "leases")]
                later = self._client.zrange(prefix + "deferred", 0, -1)
                for name, _, payload in leased + [json.loads(member)[1:] for member in later]:
                    if host in (None, name):
                        yield payload
                for name in [host] if host else self._client.smembers(prefix + "hosts"):
                    yield from self._queued(prefix, name)

    def _queued(self, prefix: str, host: str) -> Iterator[str]:
        for priority in self._client.zrange(f"{prefix}levels:{host}", 0, -1):
            key, start = f"{prefix}queue:{host}:{priority}", 0
            while page := self._client.lrange(key, start, start + _PAGE - 1):
                yield from page
                start += _PAGE

    def host(self, name: str) -> HostState | None:
        return next(self._hosts([name]), None)

    def held(self) -> list[HostState]:
        return list(self._hosts(sorted(set().union(*self._each_shard("SMEMBERS", "held")))))

    def _hosts(self, names: list[str]) -> Iterator[HostState]:
        hosts = self._shards.ask(("HGETALL", self._host_key("host", name)) for name in names)
        now = time.monotonic() + self._clock_offset
        for name, host in zip(names, hosts, strict=True):
            if host:
                due_in = max(float(host["due"]) - now, 0.0)
                yield HostState(name, int(host["queued"]), int(host["pages"]), due_in, host["hold"])

    def notes(self, host: str) -> Notes:
        return dict(self._shards.ask([("HGETALL", self._host_key("notes", host))])[0])

    def shared(self) -> dict[str, str]:
        facts = dict(self._shards.ask([("HGETALL", self._shards.shared_key)])[0])
        facts.pop("shards", None)
        return facts

    def share(self, facts: Mapping[str, str]) -> None:
        self._shards.ask(("HSET", self._shards.shared_key, *fact) for fact in facts.items())

    def close(self) -> None:
        self._client.close()

    def _host_key(self, kind: str, host: str) -> str:
        return self._shards.key(self._shards.of_host(host), f"{kind}:{host}")

    def _each_shard(self, command: str, name: str) -> list[Any]:
        return self._shards.ask((command, self._shards.key(shard, name)) for shard in self._shards)


def _summed(hashes: Iterable[Mapping[str, str]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for counts in hashes:
        total.update({name: int(count) for name, count in counts.items()})
    return total


class RedisIndex:
    """Two hashes in each shard: `originals` by id, and `buckets` by token."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def file(self, originals: Sequence[Original]) -> None:
        shards = self._shards
        # Records come first, so that a bucket never names one that is missing.
        shards.ask(
            ("HSET", shards.key(o.id % shards.count, "originals"), o.id, o.encode())
            for o in originals
        )
        filings = [
            (token % shards.count, (str(token), str(original.id), BUCKET_SIZE))
            for original in originals
            for token in original.signature.tokens
        ]
        shards.run_each("file", filings)

    def holds(self, id_: int) -> bool:
        return bool(self._get("originals", [id_]))

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        filed = self._get("buckets", tokens)
        buckets = {token: [int(id_) for id_ in ids.split()] for token, ids in filed.items()}
        records = self._get("originals", set().union(*buckets.values()))
        originals = {id_: Original.decode(record) for id_, record in records.items()}
        return {
            token: [originals[id_] for id_ in ids if id_ in originals]
            for token, ids in buckets.items()
        }

    def _get(self, name: str, fields: Iterable[int]) -> dict[int, str]:
        by_shard = defaultdict(list)
        for field in fields:
            by_shard[field % self._shards.count].append(field)
        replies = self._shards.ask(
            ("HMGET", self._shards.key(shard, name), *share) for shard, share in by_shard.items()
        )
        return {
            field: value
            for share, values in zip(by_shard.values(), replies, strict=True)
            for field, value in zip(share, values, strict=True)
            if value
        }
