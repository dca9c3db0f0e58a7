"""The report on how fresh the pages are expected to be, and on what more freshness would cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Role
from webcrawl.core.progress import Progress
from webcrawl.core.terminal import counted
from webcrawl.frontier.contract import Store
from webcrawl.frontier.revisits import history_of
from webcrawl.options.tuning import Tuning, with_one_aim
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits import poisson
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.catalogue import Row
from webcrawl.results.query import Query
from webcrawl.worker.revisits.timetable import Survey

_HOUR = 3600


@dataclass
class Totals:
    """Counts and sums over the revisit schedule."""

    everything: Survey = field(default_factory=Survey)  # This counts all that is revisited.
    live: Survey = field(default_factory=Survey)  # Only these pages count for freshness.
    revisited: int = 0  # This many live pages have had a conclusive revisit.
    due: int = 0
    # These are sums over the live pages, weighted by their importance.
    weight: float = 0.0
    freshness: float = 0.0
    age: float = 0.0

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


def report(query: Query, target: float) -> None:
    job = query.job
    if math.isnan(target):
        raise UserError("--target needs a number between 0 and 1.")
    tuning = Tuning.from_settings(job.manifest().in_force | with_one_aim(dict(query.settings)))
    tuning.check_intervals()
    totals = _add_up(query.store, Policy.of(tuning), query.meter)
    if not (pages := totals.live.kinds.total()):
        raise UserError(f"The job {job.path} has no live pages that a refresh would revisit.")
    rows = list(_cases(totals, tuning, target))
    query.write(list(rows[0]), rows)
    query.say(f"{counted(pages, 'live page')}, of which {totals.due:,} are due.")
    if guessed := pages - totals.revisited:
        query.say(f"The rates of {guessed:,} are guesses, until a revisit has a verdict.")
    if rows[-1]["freshness"] < target:
        query.say(f"A freshness of {target:g} is out of reach: lower WEBCRAWL_MIN_INTERVAL.")
    else:
        setting = f"WEBCRAWL_REFRESH_BUDGET={rows[-1]['fetches_a_day']}"
        query.say(f"For a freshness of {target:g}, refresh with -s {setting}")


def _add_up(store: Store, policy: Policy, progress: Progress) -> Totals:
    totals, now, total = Totals(), store.now(), store.tally().pages
    for done, one in enumerate(one for batch in store.schedule.batches() for one in batch):
        progress("reading pages", done, total)
        totals.add(Entry.decode(one.payload), policy, now, one.due)
    for entry in map(Entry.decode, store.pending() if store.tally().background else ()):
        if entry.own_history:
            totals.add(entry, policy, now, now)
    return totals


def _cases(totals: Totals, tuning: Tuning, target: float) -> Iterator[Row]:
    """Yield the rows for the present, for the long run as it is set, and for the target.

    The last row falls short of the target if the shortest revisit interval does not allow it.
    """
    policy, kinds, watched = Policy.of(tuning), totals.everything.kinds, totals.everything.watched
    yield _row("now", totals.freshness / totals.weight, totals.age / totals.weight, None)
    budget = tuning.refresh_budget
    as_set = policy.within(budget, kinds, watched) if budget else policy
    cost = as_set.visits_a_day(kinds, watched)
    yield _row("as_set", *_means(as_set, totals), cost)
    enough = policy.reaching(target, totals.live.kinds)
    yield _row("for_target", *_means(enough, totals), enough.budget_needed(kinds, watched))


def _means(policy: Policy, totals: Totals) -> tuple[float, float]:
    kinds = totals.live.kinds
    return policy.mean(poisson.mean_freshness, kinds), policy.mean(poisson.mean_age, kinds)


def _row(case: str, freshness: float, age: float, cost: float | None) -> Row:
    hours, fetches = round(age / _HOUR, 4), None if cost is None else math.ceil(cost)
    return {"case": case, "freshness": freshness, "age_hours": hours, "fetches_a_day": fetches}
