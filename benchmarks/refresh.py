"""The product's policy for revisits on a simulated clock, beside others with as many fetches."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.histories import Lifetime, Score, made_up, real, score
from benchmarks.measure import table
from webcrawl.core.times import DAY
from webcrawl.options.tuning import Tuning
from webcrawl.policy.revisits.history import History
from webcrawl.policy.revisits.policy import Policy

USUAL = Policy.of(Tuning())
_EQUAL = 0.005  # how far two numbers of fetches may differ
_MOST_TRIES = 8

Pages = Sequence[Lifetime]
Visits = list[list[float]]


@dataclass(frozen=True)
class Informed(Policy):
    """It is told each page's true rate, in the place of its digest."""

    def rate(self, history: History) -> float:
        return float(history.digest or 0)


def uniform(pages: Pages, per_day: float) -> Visits:
    """The pages are spread evenly over the interval."""
    gap = DAY / per_day
    firsts = (page.start + gap * (n + 1) / len(pages) for n, page in enumerate(pages))
    return [
        np.arange(first, page.end, gap).tolist() for first, page in zip(firsts, pages, strict=True)
    ]


def nutch(pages: Pages, floor: float) -> Visits:
    visits: Visits = []
    for page in pages:
        last, interval = page.start, max(DAY, floor)
        visits.append([])
        while (now := last + interval) < page.end:
            interval *= 0.8 if page.changed(last, now) else 1.4
            last, interval = now, min(max(interval, floor), USUAL.ceiling)
            visits[-1].append(now)
    return visits


def by_budget(policy: Policy, pages: Pages, per_day: float) -> Visits:
    """The timetable is drawn up once a day, as a daily run would."""
    histories, visits = [_first(page) for page in pages], [[] for _ in pages]
    kinds = list(map(policy.kind, histories))
    for today in np.arange(min(p.start for p in pages), max(p.end for p in pages), DAY).tolist():
        known = [n for n, page in enumerate(pages) if page.start < today + DAY and page.end > today]
        policy = policy.within(per_day * len(known), Counter(kinds[n] for n in known))
        for n in known:
            if histories[n].asked + policy.interval(kinds[n]) < today + DAY:
                histories[n] = _visit(policy, pages[n], histories[n], visits[n], today, today + DAY)
                kinds[n] = policy.kind(histories[n])
    return visits


def by_age(policy: Policy, pages: Pages, per_day: float) -> Visits:
    policy, visits = replace(policy, max_age=DAY / per_day / 10), [[] for _ in pages]
    for page, times in zip(pages, visits, strict=True):
        _visit(policy, page, _first(page), times, page.start, page.end)
    return visits


def _first(page: Lifetime) -> History:
    return History(page.start, page.start, is_live=True, digest=page.rate or 1)


def _visit(
    policy: Policy, page: Lifetime, history: History, times: list[float], start: float, end: float
) -> History:
    while (now := max(policy.due(history), start)) < min(end, page.end):
        history = history.after(now, changed=page.changed(history.seen, now))
        times.append(now)
    return history


def with_fetches(visit: Callable[[Pages, float], Visits], pages: Pages, fetches: int) -> Score:
    """Turn a policy's one knob, by the secant method, until it makes so many."""
    knob, slope, before = math.log(fetches * DAY / sum(p.end - p.start for p in pages)), 1.0, None
    for _ in range(_MOST_TRIES):
        result = score(pages, visit(pages, math.exp(knob)))
        if abs(miss := math.log(result.fetches / fetches)) < _EQUAL:
            break
        if before:
            slope = max((miss - before[1]) / (knob - before[0]), 0.2)
        before, knob = (knob, miss), knob - miss / slope
    return result


def _rows(pages: Pages, nutch_floor: float) -> Iterator[list[object]]:
    informed = Informed(USUAL.floor, USUAL.ceiling, USUAL.max_age)
    policies = {
        "uniform": uniform,
        "ours, by budget": partial(by_budget, USUAL),
        "ours, by age": partial(by_age, USUAL),
    }
    if pages[0].rate:
        policies["informed, by budget"] = partial(by_budget, informed)
        policies["informed, by age"] = partial(by_age, informed)
    scores = {"Nutch's rule": score(pages, nutch(pages, nutch_floor))}
    as_many = partial(with_fetches, pages=pages, fetches=scores["Nutch's rule"].fetches)
    with ProcessPoolExecutor() as pool:
        scores |= zip(policies, pool.map(as_many, policies.values()), strict=True)
    for name, (fetches, freshness, age) in scores.items():
        yield [name, f"{fetches:,}", f"{freshness:.4f}", f"{age:.3f}"]


def simulated() -> None:
    for name, pages in (("made-up pages", made_up(10_000)), ("real histories", real())):
        for budget, floor in (("ample", USUAL.floor), ("scarce", 7 * DAY)):
            headings = [f"{len(pages):,} {name}, {budget}", "fetches", "freshness", "age in days"]
            table(headings, _rows(pages, floor))
