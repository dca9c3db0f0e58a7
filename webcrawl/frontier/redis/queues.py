"""Walking through the queues in Redis, a stretch at a time, while workers may change them."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from webcrawl.frontier.contract import Queued
from webcrawl.frontier.redis.shards import Shards

_PAGE = 500
_HOSTS_PER_BATCH = 20
_SERIAL_WIDTH = 10  # as in lua/_shard.lua


def exact(priority: float) -> str:
    """One spelling for each value, since it is a part of a queue's name."""
    return f"{priority + 0.0:.17g}"


def as_row(entry: Queued) -> tuple[Any, ...]:
    return str(entry.id), entry.host, exact(entry.priority), entry.payload, bool(entry.movable)


class Queues:
    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._client = shards.client

    def pending(self, host: str | None) -> Iterator[str]:
        with self._shards.errors():
            for shard in [self._shards.of_host(host)] if host else self._shards:
                prefix = self._shards.key(shard)
                leased = [json.loads(lease)[:3] for lease in self._client.hvals(prefix + "leases")]
                later = self._client.zrange(prefix + "deferred", 0, -1)
                for name, _, payload in leased + [json.loads(member)[1:] for member in later]:
                    if host in (None, name):
                        yield payload
                for name in [host] if host else self._client.smembers(prefix + "hosts"):
                    yield from self._fixed(prefix, name)
                    yield from (e.payload for batch in self._ranked(prefix, name) for e in batch)

    def movable(self) -> Iterator[list[Queued]]:
        with self._shards.errors():
            for number, (prefix, host) in enumerate(self._hosts(), 1):
                yield from self._ranked(prefix, host)
                if number % _HOSTS_PER_BATCH == 0:
                    yield []

    def requeue(self, place: Callable[[str], Queued]) -> None:
        with self._shards.errors():
            for prefix, host in self._hosts():
                for level in self._client.zrange(f"{prefix}levels:{host}", 0, -1):
                    key, staying = f"{prefix}queue:{host}:{level}", 0
                    while page := self._client.lrange(key, staying, staying + _PAGE - 1):
                        leaving = [
                            (*as_row(new), level, old)
                            for old, new in zip(page, map(place, page), strict=True)
                            if new.movable or (exact(new.priority), new.payload) != (level, old)
                        ]
                        self._shards.run("requeue", self._shards.of_host(host), leaving)
                        staying += len(page) - len(leaving)

    def _hosts(self) -> Iterator[tuple[str, str]]:
        for prefix in map(self._shards.key, self._shards):
            for host in self._client.sscan_iter(prefix + "hosts", count=_PAGE):
                yield prefix, host

    def _fixed(self, prefix: str, host: str) -> Iterator[str]:
        for priority in self._client.zrange(f"{prefix}levels:{host}", 0, -1):
            key, start = f"{prefix}queue:{host}:{priority}", 0
            while page := self._client.lrange(key, start, start + _PAGE - 1):
                yield from page
                start += _PAGE

    def _ranked(self, prefix: str, host: str) -> Iterator[list[Queued]]:
        members = self._client.zscan_iter(f"{prefix}ranked:{host}", count=_PAGE)
        while page := list(islice(members, _PAGE)):
            ids = [member[_SERIAL_WIDTH:] for member, _ in page]
            records = self._client.hmget(prefix + "movable", ids)
            yield [
                Queued(int(id_), host, priority, record[_SERIAL_WIDTH:], True)
                for id_, (_, priority), record in zip(ids, page, records, strict=True)
                if record
            ]
