"""Repeating a worker's latest changes, if Redis forgets them in a failover.

Redis confirms a change before its replica has it. A page's links could then be lost although its
lease ends on the new primary. So each shard counts a worker's changes, which is its *mark*, and the
worker compares the marks with its own before any lease ends.
"""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from webcrawl.frontier.redis.errors import CrawlLostError, RolledBackError
from webcrawl.frontier.redis.shards import Call, Shards, calls_for

ROWS_KEPT = 50_000


class _Step(NamedTuple):
    script: str
    shard: int
    rows: Sequence[Any]
    mark: int


class Journal:
    def __init__(self, shards: Shards, worker: str) -> None:
        self._shards = shards
        self._worker = worker
        self._marks: Counter[int] = Counter()  # Each shard has confirmed this mark.
        self._dropped: Counter[int] = Counter()  # The steps up to this mark are no longer kept.
        self._kept: deque[_Step] = deque()
        self._rows_kept = 0
        self._lost: deque[_Step] = deque()

    def run(self, script: str, rows: Iterable[Sequence[Any]]) -> set[int]:
        """Run a script that leaves a mark, and return its shards. Rows name their host second."""
        calls = calls_for((self._shards.of_host(row[1]), row) for row in rows)
        self._repeat_lost()
        self._send(script, calls)
        self._repeat_lost()
        return {shard for shard, _ in calls}

    def restore(self) -> None:
        """Return once Redis has all that it has ever confirmed to this worker."""
        shards = list(self._marks)
        asked = (("HGET", self._shards.key(shard, "marks"), self._worker) for shard in shards)
        for shard, mark in zip(shards, self._shards.ask(asked), strict=True):
            if int(mark or 0) < self._marks[shard]:
                self._fall_back(shard, int(mark or 0))
        self._repeat_lost()

    def _send(self, script: str, calls: Sequence[Call]) -> None:
        marked = [(shard, rows, self._worker, self._marks[shard]) for shard, rows in calls]
        for (shard, rows), mark in zip(calls, self._shards.run_all(script, marked), strict=True):
            step = _Step(script, shard, rows, mark)
            if mark > self._marks[shard]:
                self._keep(step)
            else:  # It is repeated too, so that an older value does not replace a newer one.
                self._fall_back(shard, mark)
                self._lost.append(step)

    def _keep(self, step: _Step) -> None:
        self._marks[step.shard] = step.mark
        self._kept.append(step)
        self._rows_kept += len(step.rows)
        while self._rows_kept > ROWS_KEPT:
            oldest = self._kept.popleft()
            self._rows_kept -= len(oldest.rows)
            self._dropped[oldest.shard] = oldest.mark

    def _fall_back(self, shard: int, mark: int) -> None:
        """Take note that a shard has only the steps up to this mark."""
        if mark < self._dropped[shard]:
            if not self._shards.ask([("EXISTS", self._shards.key(shard, "counts"))])[0]:
                raise CrawlLostError(self._shards.crawl_id)
            raise RolledBackError(self._shards.crawl_id)
        steps, self._kept = self._kept, deque()
        for step in steps:
            (self._lost if step.shard == shard and step.mark > mark else self._kept).append(step)
        self._rows_kept = sum(len(step.rows) for step in self._kept)
        self._marks[shard] = mark

    def _repeat_lost(self) -> None:
        while self._lost:
            step = self._lost[0]
            self._send(step.script, [(step.shard, step.rows)])
            self._lost.popleft()
