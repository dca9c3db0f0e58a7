"""The shelf in Redis."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.schedule import Scheduled

_BATCH = 1000


class RedisSchedule:
    def __init__(self, shards: Shards, on_change: Callable[[int], None]) -> None:
        """`on_change` is told of each shard whose queues have grown."""
        self._shards = shards
        self._on_change = on_change

    def requeue_due(self, until: float, limit: int) -> int:
        asked = [f"{until:.6f}", limit]
        counts = self._shards.run_all("requeue_due", [(shard, asked) for shard in self._shards])
        for shard in (shard for shard, count in enumerate(counts) if count):
            self._on_change(shard)
        return sum(counts)

    def find(self, wanted: Sequence[tuple[int, str]]) -> list[Scheduled]:
        return self._read([(self._shards.of_host(host), str(id_)) for id_, host in wanted])

    def amend(self, changes: Sequence[tuple[Scheduled, str]]) -> None:
        rows = [
            (self._shards.of_host(new.host), (str(new.id), *new[1:], was)) for new, was in changes
        ]
        self._shards.run_each("amend", rows)

    def batches(self) -> Iterator[list[Scheduled]]:
        with self._shards.errors():
            for shard in self._shards:
                dues = self._shards.client.zscan_iter(self._shards.key(shard, "dues"), count=_BATCH)
                while page := list(islice(dues, _BATCH)):
                    yield self._read([(shard, id_) for id_, _ in page])

    def next_due(self) -> float | None:
        keys = (self._shards.key(shard, "dues") for shard in self._shards)
        with self._shards.errors():
            firsts = [self._shards.client.zrange(key, 0, 0, withscores=True) for key in keys]
        return min((due for first in firsts for _, due in first), default=None)

    def _read(self, ids: list[tuple[int, str]]) -> list[Scheduled]:
        replies = self._shards.run_each("find_scheduled", [(shard, [id_]) for shard, id_ in ids])
        return [
            Scheduled(int(id_), host, float(due), payload)
            for _, rows in replies
            for id_, host, due, payload in rows
        ]
