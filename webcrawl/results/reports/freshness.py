"""How fresh a job's pages are expected to be, now and in the long run, and what more would cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from webcrawl.core.outcomes import Role
from webcrawl.core.progress import Progress
from webcrawl.frontier.contract import Store
from webcrawl.frontier.revisits import history_of
from webcrawl.options.tuning import Tuning
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits import poisson
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.catalogue import Row
from webcrawl.worker.revisits.timetable import Survey

_HOUR = 3600


@dataclass
class Stock:
    everything: Survey = field(default_factory=Survey)  # that takes visits
    live: Survey = field(default_factory=Survey)  # the pages whose freshness counts
    revisited: int = 0  # of those
    due: int = 0
    # Sums over the live pages, by their weights.
    weight: float = 0.0
    freshness: float = 0.0
    age: float = 0.0

    @property
    def pages(self) -> int:
        return self.live.kinds.total()

    def add(self, entry: Entry, policy: Policy, now: float, due: float) -> None:
        self.everything.add(entry, policy)
        if (history := history_of(entry)).is_live and entry.role is Role.PAGE:
            rate, since = policy.rate(history), max(now - history.seen, 0.0)
            self.live.add(entry, policy)
            self.revisited += history.evidence.visits > 0
            self.due += due <= now
            self.weight += history.weight
            self.freshness += history.weight * poisson.freshness(rate, since)
            self.age += history.weight * poisson.age(rate, since)


def take_stock(store: Store, policy: Policy, progress: Progress) -> Stock:
    stock, now, total = Stock(), store.now(), store.tally().pages
    for done, one in enumerate(one for batch in store.schedule.batches() for one in batch):
        progress("reading pages", done, total)
        stock.add(Entry.decode(one.payload), policy, now, one.due)
    for entry in map(Entry.decode, store.pending() if store.tally().background else ()):
        if entry.own_history:
            stock.add(entry, policy, now, now)
    return stock


def prospects(stock: Stock, tuning: Tuning, target: float) -> Iterator[Row]:
    """The last case has less than the `target` if the shortest interval does not allow it."""
    policy, kinds, watched = Policy.of(tuning), stock.everything.kinds, stock.everything.watched
    yield _row("now", stock.freshness / stock.weight, stock.age / stock.weight, None)
    as_set = (
        policy.within(tuning.refresh_budget, kinds, watched) if tuning.refresh_budget else policy
    )
    cost = as_set.visits_a_day(kinds, watched)
    yield _row("as_set", *_means(as_set, stock), cost)
    enough = policy.reaching(target, stock.live.kinds)
    yield _row("for_target", *_means(enough, stock), enough.budget_needed(kinds, watched))


def _means(policy: Policy, stock: Stock) -> tuple[float, float]:
    kinds = stock.live.kinds
    return policy.mean(poisson.mean_freshness, kinds), policy.mean(poisson.mean_age, kinds)


def _row(case: str, freshness: float, age: float, cost: float | None) -> Row:
    fetches = None if cost is None else math.ceil(cost)
    return {
        "case": case,
        "freshness": freshness,
        "age_hours": round(age / _HOUR, 4),
        "fetches_a_day": fetches,
    }
