"""The dates of change that sitemaps and feeds give, and whether a host's can be believed."""

import re
from typing import NamedTuple

from webcrawl.core.times import DAY, parse_time
from webcrawl.policy.revisits.history import History

NOTE = "dates"  # among a host's

_WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_REMEMBERED, _FEWEST = 20, 5  # trials
_LEAST_SHARE_TRUE = 0.25


class Claim(NamedTuple):
    earliest: float
    latest: float  # a date without a time may mean any time of that day

    def is_news(self, history: History) -> bool:
        return self.latest > history.seen and self.earliest != history.claim


def parse_claim(text: str) -> Claim | None:
    """A W3C date, as sitemaps and Atom have them, or one of RFC 822, as RSS has."""
    start = parse_time(text, iso=True)
    return None if start is None else Claim(start, start + DAY * bool(_WHOLE_DAY.fullmatch(text)))


class Credit(NamedTuple):
    """How the latest claims about a host's pages turned out."""

    trials: str = ""  # 1 for each that was true, and else 0
    at: float = 0.0  # of the last

    def is_good(self, now: float, lapse: float) -> bool:
        """A host gets another chance once `lapse` has passed."""
        trials = self._current(now, lapse)
        return len(trials) < _FEWEST or trials.count("1") >= _LEAST_SHARE_TRUE * len(trials)

    def after(self, now: float, lapse: float, *, true: bool) -> "Credit":
        return Credit(f"{self._current(now, lapse)}{true:d}"[-_REMEMBERED:], now)

    def _current(self, now: float, lapse: float) -> str:
        return self.trials if now - self.at < lapse else ""
