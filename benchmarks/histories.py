"""Pages as lists of the times at which they changed, and what visits to them achieve."""

import csv
import math
import os
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from webcrawl.core.times import DAY

MADE_UP_DAYS = 365
_RATES_A_DAY = (1 / 730, 4)  # drawn evenly on a logarithmic scale


class Lifetime(NamedTuple):
    start: float  # of the first crawl
    end: float
    changes: list[float]
    rate: float | None = None  # the true one

    def changed(self, since: float, now: float) -> bool:
        return bisect_right(self.changes, now) > bisect_right(self.changes, since)


class Score(NamedTuple):
    fetches: int
    freshness: float  # the mean over pages and time
    age: float  # the same, in days


def made_up(count: int, seed: int = 0) -> list[Lifetime]:
    random, end = np.random.default_rng(seed), MADE_UP_DAYS * DAY
    rates = np.exp(random.uniform(*map(math.log, _RATES_A_DAY), count)) / DAY
    return [
        Lifetime(
            0.0, end, sorted(random.uniform(0, end, random.poisson(rate * end)).tolist()), rate
        )
        for rate in rates.tolist()
    ]


def real() -> list[Lifetime]:
    """The Platform Governance Archive, in which a `refilter` is no change of a page."""
    folder = os.environ.get("WEBCRAWL_CONFORMANCE_DIR") or sys.exit("Set WEBCRAWL_CONFORMANCE_DIR.")
    events = defaultdict(list)
    with Path(folder, "change-history", "changes.csv").open() as file:
        for row in csv.DictReader(file):
            time = datetime.fromisoformat(row["time"]).timestamp()
            events[row["document"]].append((time, row["kind"]))
    last = max(time for one in events.values() for time, _ in one)
    return [
        Lifetime(
            min(one)[0],
            max(one)[0] if max(one)[1] == "deleted" else last,
            sorted(time for time, kind in one if kind == "change"),
        )
        for one in events.values()
    ]


def score(pages: Sequence[Lifetime], visits: Sequence[Sequence[float]]) -> Score:
    """A copy is stale from the first change after a visit until the next visit."""
    stale = aged = 0.0
    for page, times in zip(pages, visits, strict=True):
        for visit, following in pairwise([page.start, *times, page.end]):
            place = bisect_right(page.changes, visit)
            if place < len(page.changes) and (span := following - page.changes[place]) > 0:
                stale, aged = stale + span, aged + span * span / 2
    total = sum(page.end - page.start for page in pages)
    return Score(sum(map(len, visits)), 1 - stale / total, aged / total / DAY)
