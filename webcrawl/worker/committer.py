"""Committing finished pages in groups, in the order that makes a crash harmless.

A commit writes the archive records, then the catalogue rows, then what follows from them for other
pages, and only then has the publisher end each lease. A crash at any point leaves the lease open,
so the page is fetched again and every step repeats.
"""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Change, Outcome, Role
from webcrawl.frontier.contract import Settlement, State, Store
from webcrawl.frontier.revisits import bring_forward, requeue_targets, revision_key
from webcrawl.frontier.runs import Run
from webcrawl.policy.duplicates.index import DuplicateClassifier
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.repository.originals import reclassify
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Refusal, Visit, Yield
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.executor import StoreExecutor, until_set
from webcrawl.worker.plan import Plan
from webcrawl.worker.publisher import Publisher
from webcrawl.worker.revisits.refresher import Refresher

_INTERVAL = 0.1
_PROGRESS_INTERVAL = 2.0
_NEWS = (Change.NEW, Change.CHANGED, Change.GONE)
_BATCH = 1000  # One call to the store's executor handles this many.


@dataclass
class Group:
    visits: list[Visit] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    items: list[Yield] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)


@dataclass(eq=False)
class Committer:
    plan: Plan
    store: Store
    dispatcher: Dispatcher
    publisher: Publisher
    refresher: Refresher
    recorder: Recorder
    classifier: DuplicateClassifier
    executor: StoreExecutor
    counts: Counter[str]

    def __post_init__(self) -> None:
        self.group = Group()  # The next commit will hold this.
        self._similarity = Similarity.of(self.plan.tuning)
        self._disk_executor = StoreExecutor("recorder")
        self._run = Run()  # This is the latest run that the catalogue has.
        self._revised: list[Entry] = []  # Their leases have gone to be settled.
        self._closing = False
        self._nudge = asyncio.Event()

    def add_refusal(self, refusal: Refusal) -> None:
        self.group.refusals.append(refusal)
        if refusal.entry.role is Role.PAGE:
            self.counts[f"{refusal.outcome}/{refusal.reason}"] += 1

    def add_visit(self, visit: Visit) -> None:
        self.group.visits.append(visit)
        if visit.entry.role is Role.PAGE and visit.entry.own_history:
            self.counts[f"revisit/{visit.change or 'unknown'}"] += 1
        elif visit.entry.role is Role.PAGE and visit.outcome is not Outcome.REFUSED:
            self.counts[f"outcome/{visit.outcome}"] += 1
            if visit.on_topic is not None:
                self.counts["topic/on" if visit.on_topic else "topic/off"] += 1
            if visit.reason:
                self.counts[f"reason/{visit.reason}"] += 1

    def close(self) -> None:
        """Make `run` return once everything is committed."""
        self._closing = True
        self._nudge.set()

    async def run(self, seconds: Callable[[], float]) -> None:
        noted = float("-inf")
        try:
            while not self._closing:
                if seconds() - noted > _PROGRESS_INTERVAL and not self.plan.follower:
                    noted = seconds()
                    await self._disk_executor.call(self.recorder.record_progress, noted, None)
                await until_set(self._nudge, _INTERVAL)
                await self._commit()
            await self._commit()
        finally:
            self._disk_executor.close()

    async def _commit(self) -> None:
        group, self.group = self.group, Group()
        if self._run != (run := self.refresher.run):
            await self._disk_executor.call(self.recorder.record_run, run)
            self._run = run
        self.end_revisions()
        revising = await self._begin_revisions(group.visits)
        if group.visits or group.refusals or group.items:
            await self._disk_executor.call(
                self.recorder.write, group.visits, group.refusals, group.items
            )
        await self._update_index(group.visits)
        if run.is_open:
            await self._heed_dates(group.visits)
            await self._follow_moves(group.visits)
        if any(vars(group).values()):
            size = sum(len(visit.exchange.body) for visit in group.visits if visit.exchange)
            self.publisher.add(size, group.settlements, then=lambda: self._revised.extend(revising))

    async def _begin_revisions(self, visits: list[Visit]) -> list[Entry]:
        revising = [v.entry for v in visits if v.entry.own_history and v.change in _NEWS]
        state: dict[str, State] = {}
        for entry in revising:
            state.setdefault(entry.host, {})[revision_key(entry)] = "1"
        if state:
            await self.executor.call(self.store.set_host_state, state)
        return revising

    def end_revisions(self) -> None:
        """Clear the marks of the pages whose leases have gone to be settled."""
        while self._revised:
            entry = self._revised.pop()
            self.dispatcher.set_host_state(entry.host, revision_key(entry), "")

    async def _follow_moves(self, visits: list[Visit]) -> None:
        targets = (v.offers for v in visits if v.change is Change.GONE)
        if wanted := [e for e in chain(*targets) if not self.plan.admission.refusal(e)]:
            ordering, since = self.plan.ordering, self._run.started
            await self.executor.call(requeue_targets, self.store, ordering, wanted, since)

    async def _update_index(self, visits: list[Visit]) -> None:
        """Put each new version in the old one's place, and classify the old one's copies anew."""
        revised = [v.entry for v in visits if _is_revised(v, self._run)]
        if revised:
            await self.executor.call(self._withdraw, [fingerprint(e.key) for e in revised])
        if originals := [v.original for v in visits if v.original and not v.duplicate_of]:
            await self.executor.call(self.classifier.file, originals)
        # A page of this group may have been classified just before its original was withdrawn.
        copies = [v.entry.key for v in visits if v.duplicate_of and self._run.started]
        # The copies of a displaced original may be too unlike the one that has taken its place.
        urls = [*(entry.url for entry in revised), *(v.entry.url for v in visits if v.supersedes)]
        if urls or copies:
            orphans = await self._disk_executor.call(
                self.recorder.orphans, urls, copies, self._similarity
            )
            for batch in batches(orphans, _BATCH):
                verdicts = await self.executor.call(
                    reclassify, self.classifier, batch, self._similarity
                )
                await self._disk_executor.call(self.recorder.record_verdicts, verdicts)

    def _withdraw(self, ids: list[int]) -> None:
        index = self.store.index
        index.withdraw([page.with_bands(self._similarity) for page in index.find(ids)])

    async def _heed_dates(self, visits: list[Visit]) -> None:
        dated = (one for visit in visits for one in visit.listings or () if one.lastmod)
        for batch in batches(dated, _BATCH):
            store, policy = self.store, self.refresher.policy
            await self.executor.call(bring_forward, store, batch, policy)


def _is_revised(visit: Visit, run: Run) -> bool:
    """Return whether the visit may outdate a version in the duplicate index."""
    entry = visit.entry
    # A redirect can lead back to a known page, and a known page can be fetched to be rendered.
    is_again = entry.salt and (run.started or visit.markup)
    may_be_known = entry.role is not Role.ASSET and (entry.own_history or is_again)
    return bool(may_be_known and visit.change) and visit.outcome is not Outcome.CONFIRMED
