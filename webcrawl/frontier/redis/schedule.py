"""The revisit schedule in Redis."""

from collections.abc import Callable, Iterator, Sequence

from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.schedule import Scheduled


class RedisSchedule:
    def __init__(self, shards: Shards, on_change: Callable[[int], None]) -> None:
        """Open the schedule. `on_change` is called with each shard whose queues have grown."""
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
        self._shards.run_by_host("amend", ((str(new.id), *new[1:], was) for new, was in changes))

    def batches(self) -> Iterator[list[Scheduled]]:
        for shard, page in self._shards.scan(self._shards.client.zscan_iter, "dues"):
            yield self._read([(shard, id_) for id_, _ in page])

    def next_due(self) -> float | None:
        keys = (self._shards.key(shard, "dues") for shard in self._shards)
        with self._shards.errors():
            firsts = [self._shards.client.zrange(key, 0, 0, withscores=True) for key in keys]
        return min((due for first in firsts for _, due in first), default=None)

    def _read(self, ids: list[tuple[int, str]]) -> list[Scheduled]:
        replies = self._shards.run_each("find_scheduled", [(shard, [id_]) for shard, id_ in ids])
        rows = (row for _, found in replies for row in found)
        return [Scheduled(int(id_), host, float(due), payload) for id_, host, due, payload in rows]
