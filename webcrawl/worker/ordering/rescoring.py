"""Rescoring the queue while the crawl goes on, each time that it has grown by a share.

The store's lane gets a batch at a time, between the crawl's own steps.
"""

import asyncio
import math
import secrets
from collections.abc import Callable
from dataclasses import replace

from webcrawl.frontier.contract import How, Move, Queued, Store, StoreUnavailableError
from webcrawl.frontier.link_graph import PARTS, LinkGraph
from webcrawl.frontier.ordering import LAST
from webcrawl.frontier.state import Table
from webcrawl.policy.entry import Entry
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.worker.executor import StoreExecutor
from webcrawl.worker.ordering.reordering import RESCORED
from webcrawl.worker.plan import Plan

_FEWEST_NEW_PAGES = 5
_NEGLIGIBLE = 0.01  # a change, as a share of the priority

Scores = Callable[[list[Entry]], list[float | None]]


class Rescoring:
    def __init__(self, store: Store, executor: StoreExecutor, plan: Plan) -> None:
        self._store = store
        self._executor = executor
        self._plan = plan

    def next_after(self, pages: int) -> int:
        return pages + max(math.ceil(pages * self._plan.tuning.rescore_growth), _FEWEST_NEW_PAGES)

    async def claim(self, pages: int) -> bool:
        """Whether it is due, and so ours to do. If two workers both find so, no harm is done."""

        def claim() -> bool:
            if is_due := pages >= self.next_after(RESCORED.read(self._store)):
                RESCORED.write(self._store, pages)
            return is_due

        return await self._executor.call(claim)

    async def by_pagerank(self) -> None:
        graph = LinkGraph()
        for part in PARTS:
            await self._executor.call(self._read, graph, part)
        if graph:
            ranks = await asyncio.to_thread(graph.ranks)
            await self._sweep(lambda entries: ranks(entry.key for entry in entries))

    def _read(self, graph: LinkGraph, part: Table[str]) -> None:
        graph.add(part.read(self._store))

    async def by_classifier(self, classifier: Classifier) -> None:
        await self._sweep(
            lambda batch: [e.features and classifier.promise(e.features) for e in batch]
        )

    async def _sweep(self, scores: Scores) -> None:
        batches = self._store.movable()

        def step() -> bool:
            nonlocal batches
            try:
                batch = next(batches, None)
                self._rescore(batch or [], scores)
            except StoreUnavailableError:  # that ends the walk, so it starts again
                batches = self._store.movable()
                raise
            return batch is not None

        while await self._executor.call(step):
            pass

    def _rescore(self, batch: list[Queued], scores: Scores) -> None:
        entries, moves = [Entry.decode(queued.payload) for queued in batch], []
        for queued, entry, score in zip(batch, entries, scores(entries), strict=True):
            if score is not None and queued.priority < LAST:  # a suspect's links stay last
                priority = self._plan.ordering.priority(replace(entry, score=score))
                if not math.isclose(priority, queued.priority, rel_tol=_NEGLIGIBLE):
                    moves.append(Move(queued.id, queued.host, How.TO, priority))
        self._store.move(moves, secrets.token_hex(6))
