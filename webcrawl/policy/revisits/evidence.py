"""A page's rate of change, from visits that only tell whether it has changed since the last.

The plain ratio of changes to time is too low, since several changes between two visits count as
one. This is the estimate of maximum likelihood for uneven intervals, with the half of an unchanged
visit that removes most of its bias (Cho and Garcia-Molina, "Estimating frequency of change").
"""

import math
from typing import Any, NamedTuple, Self

from webcrawl.policy.revisits.poisson import root

_FADING = 0.98  # Each visit scales down the older ones by this, since a page's rate can change.
_FORGOTTEN = 0.01  # A pool that has faded to this many visits is dropped.
_HALF = 0.5


class Evidence(NamedTuple):
    """A summary of a page's visits, in which all counts fade with each new visit.

    Intervals within a factor of two are pooled, which bounds its size.
    """

    visits: float = 0
    still: float = 0  # the sum of the intervals without a change
    changes: tuple[tuple[float, float], ...] = ()  # the count and length of intervals with a change

    @classmethod
    def of(cls, record: list[Any]) -> Self:
        visits, still, changes = record
        return cls(visits, still, tuple(map(tuple, changes)))

    def after(self, interval: float, *, changed: bool) -> "Evidence":
        interval = max(interval, 0.001)
        pools = {_octave(length): (count * _FADING, length) for count, length in self.changes}
        if changed:
            count, length = pools.get(_octave(interval), (0, 0))
            pools[_octave(interval)] = count + 1, (count * length + interval) / (count + 1)
        return Evidence(
            round(self.visits * _FADING + 1, 3),
            round(self.still * _FADING + (0 if changed else interval), 3),
            tuple((round(n, 4), round(t, 3)) for n, t in pools.values() if n > _FORGOTTEN),
        )

    def rate(self, usual_gap: float | None = None) -> float:
        """Estimate the changes per second.

        With a `usual_gap` between changes, half a change is presumed, so the rate is never 0.
        """
        presumed = _HALF if usual_gap else 0.0
        if not (self.changes or presumed):
            return 0.0
        changed_time = sum(count * length for count, length in self.changes)
        usual_interval = (self.still + changed_time) / self.visits if self.visits else 0.0
        still = self.still + _HALF * usual_interval + presumed * (usual_gap or 0)

        def surplus(gap: float) -> tuple[float, float]:
            """Return the likelihood's derivative at a rate of 1 / gap, and its slope."""
            value, slope = presumed * gap - still, presumed
            for count, length in self.changes:
                x = length / gap
                odds = math.exp(-x) / -math.expm1(-x)
                value += count * length * odds
                slope += count * x * x * odds * (1 + odds)
            return value, slope

        count = sum(count for count, _ in self.changes) + presumed
        return 1 / root(surplus, (still + changed_time / 2) / count)


def _octave(seconds: float) -> int:
    return math.frexp(seconds)[1]
