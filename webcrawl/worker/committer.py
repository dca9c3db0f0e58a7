"""Committing finished pages in groups, in the order that makes a crash harmless.

Archive records, catalogue rows, what follows from them for other pages, and only then the end of
each lease. A crash at any point leaves the lease open, so the page is fetched again and every step
repeats.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Change, Outcome, Role
from webcrawl.frontier.contract import Settlement, State
from webcrawl.frontier.revisits import hasten, revision_key, take_over
from webcrawl.frontier.runs import Run
from webcrawl.policy.duplicates.index import DuplicateClassifier
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.repository.originals import judged
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Refusal, Visit, Yield
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.executor import StoreExecutor, until_set

if TYPE_CHECKING:
    from webcrawl.worker.worker import Worker

_INTERVAL = 0.1
_PROGRESS_INTERVAL = 2.0
_NEWS = (Change.NEW, Change.CHANGED, Change.GONE)
_BATCH = 1000  # for one call in the store's lane


@dataclass
class Group:
    visits: list[Visit] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    items: list[Yield] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)


class Committer:
    def __init__(
        self,
        worker: "Worker",
        recorder: Recorder,
        classifier: DuplicateClassifier,
        store_executor: StoreExecutor,
    ) -> None:
        self.group = Group()  # what the next commit will hold
        self._worker = worker
        self._recorder = recorder
        self._classifier = classifier
        self._similarity = Similarity.of(worker.plan.tuning)
        self._store_executor = store_executor
        self._disk_executor = StoreExecutor("recorder")
        self._run = Run()  # the latest that the catalogue has
        self._revising: list[Entry] = []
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
                    await self._disk_executor.call(self._recorder.note_progress, noted, None)
                await until_set(self._nudge, _INTERVAL)
                await self._commit()
            await self._commit()
            self._end_revisions()
        finally:
            self._disk_executor.close()

    async def _commit(self) -> None:
        group, self.group = self.group, Group()
        if self._run != (run := self._worker.refresher.run):
            await self._disk_executor.call(self._recorder.note_run, run)
            self._run = run
        self._end_revisions()
        await self._begin_revisions(group.visits)
        if group.visits or group.refusals or group.items:
            await self._disk_executor.call(
                self._recorder.write, group.visits, group.refusals, group.items
            )
        await self._update_index(group.visits)
        if run.is_open:
            await self._heed_dates(group.visits)
            await self._follow_moves(group.visits)
        for settlement in group.settlements:
            self._worker.dispatcher.settle(settlement)

    async def _begin_revisions(self, visits: list[Visit]) -> None:
        self._revising = [v.entry for v in visits if v.entry.own_history and v.change in _NEWS]
        notes: dict[str, State] = {}
        for entry in self._revising:
            notes.setdefault(entry.host, {})[revision_key(entry)] = "1"
        if notes:
            await self._store_executor.call(self._worker.store.set_host_state, notes)

    def _end_revisions(self) -> None:
        """Those of the last commit, whose leases have gone to be settled."""
        while self._revising:
            entry = self._revising.pop()
            self._worker.dispatcher.set_host_state(entry.host, revision_key(entry), "")

    async def _follow_moves(self, visits: list[Visit]) -> None:
        worker, targets = self._worker, (v.offers for v in visits if v.change is Change.GONE)
        if wanted := [e for e in chain(*targets) if not worker.plan.admission.refusal(e)]:
            ordering, since = worker.plan.ordering, self._run.started
            await self._store_executor.call(take_over, worker.store, ordering, wanted, since)

    async def _update_index(self, visits: list[Visit]) -> None:
        """A new version takes the old one's place, and the old one's duplicates are judged anew."""
        revised = [v.entry for v in visits if _is_revised(v, self._run)]
        if revised:
            await self._store_executor.call(self._withdraw, [fingerprint(e.key) for e in revised])
        if originals := [v.original for v in visits if v.original and not v.duplicate_of]:
            await self._store_executor.call(self._classifier.file, originals)
        # A page of this group may have been judged just before its original was withdrawn.
        copies = [v.entry.key for v in visits if v.duplicate_of and self._run.started]
        if revised or copies:
            urls = [entry.url for entry in revised]
            orphans = await self._disk_executor.call(
                self._recorder.orphans, urls, copies, self._similarity
            )
            for batch in batches(orphans, _BATCH):
                verdicts = await self._store_executor.call(
                    judged, self._classifier, batch, self._similarity
                )
                await self._disk_executor.call(self._recorder.note_verdicts, verdicts)

    def _withdraw(self, ids: list[int]) -> None:
        index = self._worker.store.index
        index.withdraw([page.with_bands(self._similarity) for page in index.find(ids)])

    async def _heed_dates(self, visits: list[Visit]) -> None:
        dated = (one for visit in visits for one in visit.listings or () if one.lastmod)
        for batch in batches(dated, _BATCH):
            store, policy = self._worker.store, self._worker.refresher.policy
            await self._store_executor.call(hasten, store, batch, policy)


def _is_revised(visit: Visit, run: Run) -> bool:
    """Whether it may outdate a version in the index. A redirect can lead back to a known page."""
    entry = visit.entry
    is_again = entry.salt and (run.started or visit.markup)  # or it is being rendered at last
    may_be_known = entry.role is not Role.ASSET and (entry.own_history or is_again)
    return bool(may_be_known and visit.change) and visit.outcome is not Outcome.CONFIRMED
