"""Committing finished pages in groups, in the order that makes a crash harmless.

Archive records, catalogue rows, the duplicate index, and only then the end of each lease. A
crash at any point leaves the lease open, so the page is fetched again and every step repeats.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.duplicates.index import Judge
from webcrawl.frontier.contract import Settlement
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Refusal, Visit, Yield
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.lane import Lane, until_set

_INTERVAL = 0.1
_PROGRESS_INTERVAL = 2.0


@dataclass
class Group:
    visits: list[Visit] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    items: list[Yield] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)


class Committer:
    def __init__(
        self, recorder: Recorder, judge: Judge, dispatcher: Dispatcher, store_lane: Lane
    ) -> None:
        self.group = Group()  # what the next commit will hold
        self._recorder = recorder
        self._judge = judge
        self._dispatcher = dispatcher
        self._store_lane = store_lane
        self._disk_lane = Lane("recorder")
        self._closing = False
        self._nudge = asyncio.Event()

    def close(self) -> None:
        """`run` returns once everything is committed."""
        self._closing = True
        self._nudge.set()

    async def run(self, seconds: Callable[[], float]) -> None:
        noted = float("-inf")
        try:
            while not self._closing:
                if seconds() - noted > _PROGRESS_INTERVAL:
                    noted = seconds()
                    await self._disk_lane.call(self._recorder.note_progress, noted, None)
                await until_set(self._nudge, _INTERVAL)
                await self._commit()
            await self._commit()
        finally:
            self._disk_lane.close()

    async def _commit(self) -> None:
        group, self.group = self.group, Group()
        if group.visits or group.refusals or group.items:
            await self._disk_lane.call(
                self._recorder.write, group.visits, group.refusals, group.items
            )
        if originals := [v.original for v in group.visits if v.original and not v.duplicate_of]:
            await self._store_lane.call(self._judge.file, originals)
        for settlement in group.settlements:
            self._dispatcher.settle(settlement)
