"""Walks through the queues in Redis, a page at a time, while workers may change them."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from webcrawl.core.containers import batches
from webcrawl.frontier.contract import Queued
from webcrawl.frontier.redis.shards import Shards

_PAGE = 500
_HOSTS_PER_BATCH = 20
_SERIAL_WIDTH = 10  # This must match SERIAL_WIDTH in lua/_shard.lua.


def exact(priority: float) -> str:
    """Return the one spelling of a priority, which is a part of its queue's name."""
    return f"{priority + 0.0:.17g}"


def as_row(entry: Queued) -> tuple[Any, ...]:
    return str(entry.id), entry.host, exact(entry.priority), entry.payload, bool(entry.movable)


def pending(shards: Shards, host: str | None) -> Iterator[str]:
    client = shards.client
    with shards.errors():
        for prefix in map(shards.key, [shards.of_host(host)] if host else shards):
            leased = [json.loads(lease)[:3] for lease in client.hvals(prefix + "leases")]
            later = [json.loads(one)[1:] for one in client.zrange(prefix + "deferred", 0, -1)]
            yield from (payload for name, _, payload in leased + later if host in (None, name))
            for name in [host] if host else client.smembers(prefix + "hosts"):
                yield from _fixed(client, prefix, name)
                yield from (e.payload for page in _ranked(client, prefix, name) for e in page)


def movable(shards: Shards) -> Iterator[list[Queued]]:
    with shards.errors():
        for number, (prefix, host) in enumerate(_hosts(shards), 1):
            yield from _ranked(shards.client, prefix, host)
            if number % _HOSTS_PER_BATCH == 0:
                yield []


def requeue(shards: Shards, place: Callable[[str], Queued]) -> None:
    with shards.errors():
        for prefix, host in _hosts(shards):
            for level in shards.client.zrange(f"{prefix}levels:{host}", 0, -1):
                key, staying = f"{prefix}queue:{host}:{level}", 0
                while page := shards.client.lrange(key, staying, staying + _PAGE - 1):
                    leaving = [
                        (*as_row(new), level, old)
                        for old, new in zip(page, map(place, page), strict=True)
                        if new.movable or (exact(new.priority), new.payload) != (level, old)
                    ]
                    shards.run("requeue", shards.of_host(host), leaving)
                    staying += len(page) - len(leaving)


def _hosts(shards: Shards) -> Iterator[tuple[str, str]]:
    for shard, hosts in shards.scan(shards.client.sscan_iter, "hosts"):
        yield from ((shards.key(shard), host) for host in hosts)


def _fixed(client: Any, prefix: str, host: str) -> Iterator[str]:
    for priority in client.zrange(f"{prefix}levels:{host}", 0, -1):
        key, start = f"{prefix}queue:{host}:{priority}", 0
        while page := client.lrange(key, start, start + _PAGE - 1):
            yield from page
            start += _PAGE


def _ranked(client: Any, prefix: str, host: str) -> Iterator[list[Queued]]:
    for page in batches(client.zscan_iter(f"{prefix}ranked:{host}", count=_PAGE), _PAGE):
        ids = [member[_SERIAL_WIDTH:] for member, _ in page]
        records = client.hmget(prefix + "movable", ids)
        yield [
            Queued(int(id_), host, priority, record[_SERIAL_WIDTH:], True)
            for id_, (_, priority), record in zip(ids, page, records, strict=True)
            if record
        ]
