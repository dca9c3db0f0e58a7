"""The dates of change that sitemaps and feeds give, and whether a host's can be believed."""

import re
from typing import NamedTuple

from webcrawl.core.times import DAY, parse_time
from webcrawl.policy.revisits.history import History

CREDIT_KEY = "dates"  # the key of a host's Credit in its state

_WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_REMEMBERED, _FEWEST = 20, 5  # Both are numbers of trials.
_LEAST_SHARE_TRUE = 0.25


class Claim(NamedTuple):
    earliest: float
    latest: float  # A date without a time may mean any time of that day.

    def is_news(self, history: History) -> bool:
        return self.latest > history.seen and self.earliest != history.claim


def parse_claim(text: str) -> Claim | None:
    """Parse a W3C date, as in sitemaps and Atom, or an RFC 822 date, as in RSS."""
    start = parse_time(text, iso=True)
    return None if start is None else Claim(start, start + DAY * bool(_WHOLE_DAY.fullmatch(text)))


class Credit(NamedTuple):
    """How the latest claims about a host's pages turned out."""

    trials: str = ""  # a 1 for each claim that was true, and a 0 for each other
    at: float = 0.0  # the time of the last trial

    def is_good(self, now: float, lapse: float) -> bool:
        """Return whether to believe the host. It gets another chance once `lapse` has passed."""
        trials = self._current(now, lapse)
        return len(trials) < _FEWEST or trials.count("1") >= _LEAST_SHARE_TRUE * len(trials)

    def after(self, now: float, lapse: float, *, true: bool) -> "Credit":
        return Credit(f"{self._current(now, lapse)}{true:d}"[-_REMEMBERED:], now)

    def _current(self, now: float, lapse: float) -> str:
        return self.trials if now - self.at < lapse else ""
