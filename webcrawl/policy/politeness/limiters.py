"""Learning the pace of a rate limiter that answers 429 and does not say for how long.

The wait that first gets through is kept for some requests. Then it shrinks, until either the limit
is met again or the usual pace is back. So few requests are refused, and a lifted limit is noticed.
"""

from typing import NamedTuple

LIMIT_KEY = "limit"

_FIRST_WAIT = 4  # The wait after the first 429 is this many times WEBCRAWL_BACK_OFF.
_LONGEST = 30.0
_FIRST_HOLD, _HOLD = 5, 12
_SHRINK, _GROWTH = 0.7, 1.5
_MOST_STRIKES = 3  # A longer run of 429s is an outage, and tells nothing of a pace.
_MOST_MISSES = 3


class Limit(NamedTuple):
    """What is known of a host's limit. A host without one has none in its state."""

    wait: float  # the wait before the next request
    good: float = 0.0  # the wait before the last request that got through
    hold: int = 0  # the wait stays as it is for this many good answers
    strikes: int = 0  # the 429s in a row
    misses: int = 0  # how often in a row a 429 has come though the wait was being held

    @property
    def pace(self) -> float:
        """Return the wait, unless waiting has proved to be of no use."""
        return self.wait if self.misses < _MOST_MISSES else 0.0


def after_refusal(limit: Limit | None, usual: float, back_off: float) -> Limit:
    if limit is None:
        return Limit(min(max(_FIRST_WAIT * back_off, 2 * usual), _LONGEST), strikes=1)
    if limit.strikes:
        return limit._replace(wait=min(2 * limit.wait, _LONGEST), strikes=limit.strikes + 1)
    if limit.wait < limit.good:  # A shorter wait was being tried.
        return Limit(limit.good, limit.good, strikes=1)
    wait = min(_GROWTH * limit.wait, _LONGEST)
    return Limit(wait, limit.good, strikes=1, misses=limit.misses + 1)


def after_answer(limit: Limit, usual: float, back_off: float) -> Limit | None:
    """Return the limit after any other answer, or None once the usual pace is back."""
    if limit.strikes > _MOST_STRIKES and not limit.good:
        return Limit(min(limit.wait, _FIRST_WAIT * back_off), limit.wait)
    if limit.strikes:  # A first 429 that comes alone may be a chance one.
        hold = _HOLD if limit.good else _FIRST_HOLD if limit.strikes > 1 else 0
        return Limit(limit.wait, limit.wait, hold, 0, limit.misses)
    if limit.hold > 1:
        return limit._replace(hold=limit.hold - 1)
    is_slower = limit.pace > max(usual, back_off / 4)
    return Limit(limit.wait * _SHRINK, limit.wait) if is_slower else None


def after_spell(limit: Limit | None, usual: float, back_off: float) -> Limit:
    """Return a slower pace for a host that has had a bad spell, which the crawl may have caused."""
    wait = min(max(2 * (limit.wait if limit else usual), back_off), _LONGEST)
    return Limit(wait, wait, _FIRST_HOLD)
