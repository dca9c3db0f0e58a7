"""When a page is next due: by a limit on its expected age, or by its share of a budget."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple, Self

from webcrawl.core.times import DAY
from webcrawl.options.tuning import Tuning
from webcrawl.policy.revisits import poisson
from webcrawl.policy.revisits.history import History

_STEPS_PER_OCTAVE = 8
_WEIGHT_IF_DEAD = 0.1
_WATCH_SHARE = 0.1  # Watched sitemaps and feeds get at most this share of a budget.
_RETRY_SHARE = 0.25  # A retry waits for this share of the time for which visits have told nothing.
_LOWEST, _HIGHEST, _STEPS = -40.0, 60.0, 2**40  # The logarithms of prices are searched in steps.


class Kind(NamedTuple):
    """A class of pages that are treated alike. Both fields are rounded, so a site has few."""

    rate: float
    weight: float


@dataclass(frozen=True)
class Policy:
    floor: float
    ceiling: float
    max_age: float
    # If set, this price of a visit, in weighted freshness, replaces max_age.
    price: float | None = None
    watch: float = 0.0  # the interval for a watched sitemap, if that is above the floor

    @classmethod
    def of(cls, tuning: Tuning) -> Self:
        """Return the policy that goes by age. A budget's price takes a survey of the pages."""
        return cls(tuning.min_interval, tuning.max_interval, tuning.max_age)

    def rate(self, history: History) -> float:
        """Estimate a page's rate of change, starting midway between the floor and the ceiling."""
        return history.evidence.rate(math.sqrt(self.floor * self.ceiling))

    def kind(self, history: History) -> Kind:
        weight = history.weight * (_WEIGHT_IF_DEAD if history.digest is None else 1)
        return Kind(rounded(self.rate(history)), rounded(weight))

    def interval(self, kind: Kind) -> float:
        return self._clamped(_ideal_interval(kind, self.max_age, self.price))

    def due(self, history: History, *, watched: bool = False) -> float:
        if history.hastened:
            wait = self.floor
        elif history.asked > history.seen:
            wait = self._clamped(_RETRY_SHARE * (history.asked - history.seen))
        else:
            wait = self._clamped(self.watch) if watched else self.interval(self.kind(history))
        return history.asked + wait

    def visits_a_day(self, kinds: Counter[Kind], watched: int = 0) -> float:
        others = sum(count / self.interval(kind) for kind, count in kinds.items())
        return DAY * (others + watched / self._clamped(self.watch))

    def budget_needed(self, kinds: Counter[Kind], watched: int) -> float:
        """Return the budget with which `within` gives pages as many visits as this policy does."""
        pages = self.visits_a_day(kinds)
        least, most = (watched * DAY / interval for interval in (self.ceiling, self.floor))
        return pages + min(max(pages * _WATCH_SHARE / (1 - _WATCH_SHARE), least), most)

    def mean(self, measure: Callable[[float, float], float], kinds: Counter[Kind]) -> float:
        """Return the mean of a function of rate and interval, weighted by the pages' importance."""
        values = [measure(kind.rate, self.interval(kind)) for kind in kinds]
        return fmean(values, [kind.weight * n for kind, n in kinds.items()]) if values else 0.0

    def within(self, budget: float, kinds: Counter[Kind], watched: int = 0) -> "Policy":
        """Return the policy that keeps pages freshest with `budget` visits a day.

        If the ceiling needs more than that, return the one with the fewest visits. At the optimum,
        the last visit gains the same for every page. That price is a Lagrange multiplier.
        """
        watch = self._clamped(watched * DAY / (_WATCH_SHARE * budget))
        left = budget - watched * DAY / watch
        cheapest = self._turning_point(lambda policy: policy.visits_a_day(kinds) <= left)[1]
        return replace(cheapest, watch=watch)

    def reaching(self, target: float, kinds: Counter[Kind]) -> "Policy":
        """Return the policy that reaches a mean freshness of `target` with the fewest visits.

        If the floor rules that out, return the freshest one.
        """
        return self._turning_point(lambda p: p.mean(poisson.mean_freshness, kinds) < target)[0]

    def _turning_point(self, holds: Callable[["Policy"], bool]) -> tuple["Policy", "Policy"]:
        """Return the policies just below and at the lowest price at which `holds` is true."""

        def at(step: int) -> "Policy":
            return replace(self, price=math.exp(_LOWEST + (_HIGHEST - _LOWEST) * step / _STEPS))

        first = bisect_left(range(_STEPS), True, lo=1, key=lambda step: holds(at(step)))
        return at(first - 1), at(first)

    def _clamped(self, seconds: float) -> float:
        return min(max(seconds, self.floor), self.ceiling)


@lru_cache(maxsize=16384)
def _ideal_interval(kind: Kind, max_age: float, price: float | None) -> float:
    if price is None:
        return poisson.interval_for_age(kind.rate, max_age)
    return poisson.interval_for_price(kind.rate, price / kind.weight)


def rounded(value: float) -> float:
    return 2 ** (round(math.log2(value) * _STEPS_PER_OCTAVE) / _STEPS_PER_OCTAVE)
