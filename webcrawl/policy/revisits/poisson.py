"""The freshness of a page that changes as a Poisson process (Cho and Garcia-Molina, 2003).

Rates are per second, and times are in seconds. `x` is a time in units of 1 / rate.
"""

import math
from collections.abc import Callable

_TOLERANCE = 1e-9
_MOST_STEPS = 100
_TINY = 1e-4  # Below this, a series is more exact than the closed form.

Curve = Callable[[float], tuple[float, float]]  # It returns a value and a slope.


def freshness(rate: float, since: float) -> float:
    """Return the chance that the copy is still right."""
    return math.exp(-rate * since)


def age(rate: float, since: float) -> float:
    """Return the copy's expected age, which is the integral of λe^(-λx)(t - x)."""
    return since * (1 - mean_freshness(rate, since))


def mean_freshness(rate: float, interval: float) -> float:
    x = rate * interval
    return -math.expm1(-x) / x if x else 1.0


def mean_age(rate: float, interval: float) -> float:
    x = rate * interval
    return interval * (x / 6 if x < _TINY else 1 / 2 - (1 - mean_freshness(rate, interval)) / x)


def interval_for_age(rate: float, limit: float) -> float:
    """Return the time after which the expected age reaches `limit`."""
    if not (goal := rate * limit):
        return math.inf
    start = goal + math.sqrt(2 * goal)
    return root(lambda x: (x + math.expm1(-x) - goal, -math.expm1(-x)), start) / rate


def interval_for_price(rate: float, price: float) -> float:
    """Return the interval at which one more visit a second would add `price` to the freshness.

    That gain is (1 - (1 + x)e^-x) / λ. So a page that changes too fast is never worth a visit.
    """
    if not rate or rate * price >= 1:
        return math.inf
    goal = -math.log1p(-rate * price)
    start = goal + math.sqrt(2 * goal)
    return root(lambda x: (x - math.log1p(x) - goal, x / (1 + x)), start) / rate


def root(curve: Curve, start: float) -> float:
    """Find the root of a rising, convex curve by Newton's method, which is safe from above."""
    x = start
    for _ in range(_MOST_STEPS):
        value, slope = curve(x)
        if value <= _TOLERANCE * x * slope:
            break
        x -= value / slope
    return x
