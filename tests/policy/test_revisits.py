"""The model of change, the estimate of a rate, and the policies."""

import math
import random
import statistics
from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
from scipy.integrate import quad

from webcrawl.core.times import DAY
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits import poisson
from webcrawl.policy.revisits.claims import Credit, parse_claim
from webcrawl.policy.revisits.evidence import Evidence
from webcrawl.policy.revisits.history import History, Validators
from webcrawl.policy.revisits.policy import Kind, Policy

HOUR = DAY / 24
POLICY = Policy(HOUR, 30 * DAY, DAY)


@pytest.mark.parametrize(("rate", "t"), list(product([1e-7, 1 / 7, 3], [0.01, 1, 30])))
def test_the_closed_forms_equal_their_integrals(rate, t):
    age = quad(lambda x: rate * math.exp(-rate * x) * (t - x), 0, t)[0]
    assert poisson.age(rate, t) == pytest.approx(age, rel=1e-5)
    assert poisson.interval_for_age(rate, age) == pytest.approx(t, rel=1e-4)
    for mean, curve in (
        (poisson.mean_age, poisson.age),
        (poisson.mean_freshness, poisson.freshness),
    ):
        integral = quad(lambda x, curve=curve: curve(rate, x), 0, t)[0]
        assert mean(rate, t) == pytest.approx(integral / t, rel=1e-4)


def observed(rate, intervals, chance):
    evidence, changes = Evidence(), 0
    for interval in intervals:
        changed = chance.random() > math.exp(-rate * interval)
        evidence, changes = evidence.after(interval, changed=changed), changes + changed
    return evidence, changes / sum(intervals)


@pytest.mark.parametrize("changes_a_visit", [0.1, 0.5, 1, 2])
def test_the_estimate_lacks_the_bias_of_the_plain_ratio(changes_a_visit):
    chance, rate = random.Random(1), changes_a_visit / DAY
    pages = [
        observed(rate, [chance.uniform(0.1, 1.9) * DAY for _ in range(30)], chance)
        for _ in range(500)
    ]
    assert statistics.mean(e.rate() for e, _ in pages) == pytest.approx(rate, rel=0.06)
    if changes_a_visit >= 1:
        assert statistics.mean(ratio for _, ratio in pages) < 0.65 * rate


def test_at_even_intervals_it_is_cho_and_garcia_molinas_formula():
    evidence = Evidence(visits=10, still=4 * DAY, changes=((6, DAY),))
    assert evidence.rate() * DAY == pytest.approx(-math.log(4.5 / 10.5))


def test_a_page_that_always_or_never_changes_has_a_usable_rate():
    always = never = Evidence()
    for _ in range(500):
        always, never = always.after(HOUR, changed=True), never.after(HOUR, changed=False)
    assert 3 < always.rate() * HOUR < 6
    assert never.rate() == 0 < never.rate(DAY) < 1 / DAY


def test_the_rate_soon_follows_a_page_that_starts_to_change():
    evidence = Evidence()
    for interval, changed in [(DAY, False)] * 1000 + [(DAY, True)] * 50:
        evidence = evidence.after(interval, changed=changed)
    assert evidence.rate() * DAY > 0.7


def test_a_history_travels_with_its_entry():
    evidence = Evidence().after(5.5, changed=True).after(900, changed=True)
    history = History(
        2.0, 1.0, True, -(2**63), Validators(7, '"é\t"'), evidence, 0.3, 9.0, True, "AAAA"
    )
    entry = Entry.of("http://a.test/", history=history)
    assert Entry.decode(entry.encode()) == entry
    assert entry.encode().isascii()


def test_a_limit_on_age_holds_between_the_floor_and_the_ceiling():
    assert poisson.age(1 / DAY, POLICY.interval(Kind(1 / DAY, 1))) == pytest.approx(DAY)
    assert POLICY.interval(Kind(1e-12, 1)) == POLICY.ceiling
    assert replace(POLICY, max_age=1).interval(Kind(1, 1)) == POLICY.floor


def test_a_visit_that_told_nothing_is_repeated_ever_later():
    history, waits = History(0, 0, True, 1).after(DAY, changed=None), []
    for _ in range(30):
        waits.append(POLICY.due(history) - history.asked)
        history = history.after(POLICY.due(history), changed=None)
    assert waits == sorted(waits)
    assert (waits[0], waits[-1], history.evidence) == (DAY / 4, POLICY.ceiling, Evidence())


KINDS = Counter({Kind(n / DAY, weight): 100 for n in (0.02, 0.2, 1, 40) for weight in (1, 5)})


def test_no_shift_of_visits_between_pages_would_buy_more_freshness():
    policy = POLICY.within(500, KINDS)
    assert policy.visits_a_day(KINDS) == pytest.approx(500)

    def worth(kind, more):
        return kind.weight * poisson.mean_freshness(
            kind.rate, 1 / (1 / policy.interval(kind) + more)
        )

    step = 0.01 / DAY
    for one, other in product(KINDS, KINDS):
        if policy.interval(other) < policy.ceiling:
            assert worth(one, step) + worth(other, -step) <= worth(one, 0) + worth(other, 0)
    assert policy.interval(Kind(1 / DAY, 5)) < policy.interval(Kind(1 / DAY, 1))
    assert policy.interval(Kind(40 / DAY, 1)) == policy.ceiling  # It cannot be kept fresh.


def test_a_budget_stays_within_the_floor_and_the_ceiling():
    assert POLICY.within(1, KINDS).visits_a_day(KINDS) == pytest.approx(800 / 30)
    assert POLICY.within(10**9, KINDS).visits_a_day(KINDS) == pytest.approx(800 * 24)


@pytest.mark.parametrize("watched", [0, 1, 50])
def test_the_budget_for_a_target_reaches_it(watched):
    budget = POLICY.reaching(0.6, KINDS).budget_needed(KINDS, watched)
    policy = POLICY.within(budget, KINDS, watched)
    assert policy.mean(poisson.mean_freshness, KINDS) == pytest.approx(0.6)
    assert policy.visits_a_day(KINDS, watched) == pytest.approx(budget)


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("1970-01-02", (DAY, 2 * DAY)),
        ("1970-01-02T01:00:00+01:00", (DAY, DAY)),
        ("1970-01-02T00:00Z", (DAY, DAY)),
        ("Fri, 02 Jan 1970 00:00:00 GMT", (DAY, DAY)),
        *((text, None) for text in ("", "yesterday", "2026-13-45", "0000-00-00", "1 Jan 9" * 9)),
    ],
)
def test_dates_of_change(text, claim):
    assert parse_claim(text) == claim


def test_a_host_loses_its_credit_and_gets_another_chance():
    credit, verdicts = Credit(), []
    for now in range(6):
        verdicts.append(credit.is_good(now, 100))
        credit = credit.after(now, 100, true=now == 0)
    assert verdicts == [True] * 5 + [False]
    assert credit.is_good(200, 100)
