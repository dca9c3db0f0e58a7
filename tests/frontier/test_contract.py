"""The frontier's contract, case by case, on both stores."""

import random
import time
from itertools import islice

import pytest

from webcrawl.frontier.budget import drained, lease_within
from webcrawl.frontier.contract import (
    Done,
    Fate,
    How,
    Move,
    Parked,
    Queued,
    Release,
    Settlement,
    Tally,
)
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original
from webcrawl.policy.duplicates.signature import Signature
from webcrawl.urls.canonical import fingerprint

LONG = 1000.0


def entry(name, host="a", priority=0, movable=False):
    return Queued(fingerprint(name), host, priority, name, movable)


def lease(store, limit=100, ttl=LONG):
    return store.lease(limit, ttl).leases


def names(leases):
    return [leased.payload for leased in leases]


def finish(store, leased, wait=0.0, slots=1, **settlement):
    store.release([Release(leased.token, leased.host, wait, slots, wait)])
    store.settle([Settlement(leased.token, leased.host, **settlement)])


def drain(store):
    order = []
    while leases := lease(store):
        for leased in leases:
            order.append(leased.payload)
            finish(store, leased, pages=1)
    return order


def test_an_id_is_queued_once_even_after_it_is_done(store):
    store.add([entry("x"), entry("x")])
    assert drain(store) == ["x"]
    store.add([entry("x")])
    assert drain(store) == []


def test_the_seen_set_holds_beyond_its_first_buckets(store):
    entries = [entry(f"page {n}") for n in range(7000)]
    store.add(entries)
    store.add(entries)
    assert store.tally().queued == 7000


def test_lowest_priority_first_and_then_the_oldest(store):
    store.add([entry("c", priority=2**44), entry("b1"), entry("b2"), entry("a", priority=-(2**44))])
    assert drain(store) == ["a", "b1", "b2", "c"]


def test_a_host_that_comes_due_goes_by_its_priority_and_equals_take_turns(store):
    store.add([entry(f"{host}{n}", host, 1) for host in "bcd" for n in range(2)])
    store.add([entry("a0", "a"), entry("a1", "a")])
    finish(store, *lease(store, 1), wait=0.05)
    time.sleep(0.06)
    order = []
    while leases := lease(store, 1):
        order += names(leases)
        finish(store, *leases)
    assert order[0] == "a1"
    assert [name[1] for name in order[1:]] == list("000111")


def test_a_remark_is_replaced_only_by_a_move_that_counts(store):
    store.add([entry("x", priority=-2, movable=True), entry("y", movable=True)])
    for to, remark in ((-0.5, "old"), (-1, "new")):
        store.move([Move(fingerprint(name), "a", How.UP_TO, to, remark) for name in "xy"], remark)
    assert drain(store) == ["x", "y\tnew"]


def test_a_long_batch_of_moves_counts_once(store):
    store.add([entry("x", movable=True)])
    for _ in range(2):
        store.move([Move(fingerprint("x"), "a", How.BY, -1)] * 2500, "1")
    assert lease(store)[0].priority == -2500


def test_fixed_entries_can_be_queued_anew(store):
    store.add([entry(str(n), priority=n % 2) for n in range(1200)])
    store.requeue(lambda name: entry(name, priority=-int(name), movable=int(name) % 3 == 1))
    assert sum(map(len, store.movable())) == 400
    finish(store, *lease(store), slots=2000)
    assert names(lease(store, 2000)) == [str(n) for n in reversed(range(1199))]


def test_a_new_host_has_one_turn_at_a_time(store):
    store.add([entry("a1"), entry("a2"), entry("b1", "b")])
    assert sorted(names(lease(store))) == ["a1", "b1"]
    assert lease(store) == []


def test_the_host_is_free_at_the_release_and_not_only_at_the_settlement(store):
    store.add([entry(f"a{n}") for n in range(5)])
    [first] = lease(store)
    store.release([Release(first.token, "a", slots=3)])
    leases = lease(store)
    assert names(leases) == ["a1", "a2", "a3"]
    assert [leased.host_leases for leased in leases] == [1, 2, 3]


def test_a_host_is_not_leased_before_it_is_due(store):
    store.add([entry("1"), entry("2")])
    [first] = lease(store)
    released = time.monotonic()
    finish(store, first, wait=0.3)
    while not (grant := store.lease(1, LONG)).leases:
        assert grant.next_in <= 0.3
        time.sleep(0.01)
    assert time.monotonic() - released >= 0.3


def test_a_lease_that_runs_out_returns_to_the_front_and_its_token_dies(store):
    store.add([entry("1"), entry("2")])
    [stale] = lease(store, ttl=0)
    [again] = lease(store)
    assert again.payload == "1"
    finish(store, stale, pages=1)
    assert (store.tally().leased, store.tally().pages) == (1, 0)
    finish(store, again)
    assert drain(store) == ["2"]


def test_a_wait_counts_even_if_its_lease_has_run_out(store):
    store.add([entry("1")])
    [stale] = lease(store, ttl=0)
    lease(store, limit=0)
    finish(store, stale, wait=LONG)
    assert (lease(store), store.tally().queued) == ([], 1)


def test_leases_run_out_even_when_none_is_asked_for(store):
    store.add([entry("1")])
    lease(store, ttl=0)
    assert lease(store, limit=0) == []
    assert store.tally().leased == 0


def test_the_best_way_to_a_refused_url_is_kept(store):
    store.park(
        [Parked(1, "a", reason, "", rank) for rank, reason in ((5, "x"), (2, "y"), (9, "z"))]
    )
    assert store.refusals() == {"y": 1}


def test_a_renewed_lease_stays(store):
    store.add([entry("1")])
    store.renew(lease(store, ttl=0), LONG)
    assert lease(store) == []


def test_a_deferred_entry_comes_back_changed_after_its_wait(store):
    store.add([entry("1"), entry("2")])
    deferred = time.monotonic()
    finish(store, lease(store)[0], fate=Fate.DEFER, payload="1 again", wait=0.3)
    order = []
    while not drained(store, store.tally()):
        order += drain(store)
    assert sorted(order) == ["1 again", "2"]
    assert time.monotonic() - deferred >= 0.3


def test_reopening_takes_back_leases_and_keeps_the_delay(open_store):
    store = open_store()
    store.add([entry("1"), entry("2", "b")])
    leases = {leased.host: leased for leased in lease(store)}
    store.release([Release(leases["b"].token, "b", slots=1)])
    store.close()

    store = open_store()
    store.reopen(pace=LONG)
    assert names(lease(store)) == ["2"]  # a's turn was open: a request may have just gone
    assert store.host("a").due_in == pytest.approx(LONG, abs=30)


def test_a_held_host_waits_for_a_reopening_within_reach_of_its_due_time(store):
    store.add([entry("1"), entry("2")])
    [first] = lease(store)
    store.release([Release(first.token, "a", LONG, hold="slow")])
    store.settle([Settlement(first.token, "a", Fate.RETURN)])
    assert drained(store, store.tally())
    store.clear_holds(max_wait=1)
    assert [(host.name, host.queued, host.hold) for host in store.held()] == [("a", 2, "slow")]
    store.clear_holds(max_wait=2 * LONG)
    assert store.held() == []


def test_a_refused_url_is_kept_until_it_is_admitted(store):
    store.park([Parked(fingerprint("x"), "a", "too deep", "x"), Parked(7, "a", "denied", "y")])
    assert store.refusals() == {"too deep": 1, "denied": 1}
    store.add([entry("x")])
    store.park([Parked(fingerprint("x"), "a", "too deep", "x")])
    assert list(store.parked()) == [Parked(7, "a", "denied", "y")]


def test_a_url_refused_in_its_turn_returns_by_readmission_alone(store):
    store.add([entry("x")])
    finish(store, lease(store)[0], fate=Fate.PARK, id=fingerprint("x"), reason="no", payload="x")
    store.add([entry("x")])
    assert drain(store) == []
    store.readmit([entry("x"), entry("x"), entry("never parked")])
    assert drain(store) == ["x"]


def test_what_is_restored_counts_once_and_is_never_queued(store):
    done, queued, parked, new = (Done(fingerprint(name), "a", 1, 10) for name in "dqpn")
    store.add([entry("q")])
    store.park([Parked(parked.id, "a", "denied", "p")])
    store.restore([done, done, queued])
    store.add([entry("d")])

    assert (store.tally().pages, store.tally().size, store.host("a").pages) == (1, 10, 1)
    assert store.unknown([done, queued, parked, new]) == {new.id}
    assert drain(store) == ["q"]


def test_host_state_travels_with_the_lease(store):
    store.set_host_state({"a": {"robots": '["\\u00e9"]', "old": "1"}})
    store.set_host_state({"a": {"old": ""}})
    store.add([entry("1"), entry("2", "b")])
    assert store.lease(9, LONG).states == {"a": {"robots": '["\\u00e9"]'}, "b": {}}


def test_the_page_budget_counts_open_leases(store):
    store.add([entry(str(n), f"host{n}") for n in range(9)])
    first = lease_within(store, 100, LONG, max_pages=3).leases
    assert len(first) == 3
    assert lease_within(store, 100, LONG, max_pages=3).leases == []
    finish(store, first[0], pages=1)
    finish(store, first[1], pages=0)  # a redirect, say
    assert len(lease_within(store, 100, LONG, max_pages=3).leases) == 1


def test_the_page_budget_survives_a_race(store):
    class Raced:
        """Another worker leases between our look at the tally and our own lease."""

        def __getattr__(self, name):
            return getattr(store, name)

        def lease(self, limit, ttl):
            store.lease(2, ttl)
            return store.lease(limit, ttl)

    store.add([entry(str(n), f"host{n}") for n in range(9)])
    assert len(lease_within(Raced(), 100, LONG, max_pages=3).leases) == 1
    assert store.tally().leased == 3


def test_an_empty_store(store):
    assert store.tally() == Tally()
    assert (list(store.pending()), store.host("a"), store.crawl_state("a")) == ([], None, {})


def test_the_index_finds_originals_by_token_and_bounds_each_bucket(store):
    originals = [
        Original(-n, f"url {n}", Signature(2**62 + n, -5 - n, b"abcd", (7,))) for n in range(20)
    ]
    store.index.file(originals)
    store.index.file(originals[:1])
    found = store.index.candidates([7, 2**62 + 19, 12345])
    assert sorted(-original.id for original in found[7]) == list(range(BUCKET_SIZE))
    assert found[2**62 + 19] == [Original(-19, "url 19", Signature(2**62 + 19, -24, b"abcd"))]
    assert 12345 not in found


def test_the_index_holds_every_token_as_it_grows_and_shrinks(store):
    chance = random.Random(1)
    numbers = iter(lambda: chance.randrange(-(2**63), 2**63), None)
    originals = [
        Original(next(numbers), "u", Signature(*islice(numbers, 2), b"", (*islice(numbers, 8),)))
        for _ in range(600)
    ]
    for start in range(0, 600, 50):
        store.index.file(originals[start : start + 50])
    store.index.withdraw(originals[::3])

    found = store.index.candidates(t for one in originals for t in one.signature.tokens)

    kept = (one for number, one in enumerate(originals) if number % 3)
    expected = {token: [one.id] for one in kept for token in one.signature.tokens}
    assert {token: [one.id for one in held] for token, held in found.items()} == expected


def test_a_new_pace_moves_the_present_wait_once(store):
    store.add([entry("1"), entry("2"), entry("3")])
    finish(store, lease(store)[0], wait=LONG)
    for _ in range(2):
        store.set_pace("a", LONG / 2)
    assert store.host("a").due_in == pytest.approx(LONG / 2, abs=60)
    store.set_pace("a", 0)
    store.set_pace("unknown", 1)
    assert names(lease(store)) == ["2"]
    assert [host.name for host in store.hosts()] == ["a"]


def test_an_unqueued_lease_takes_a_turn_like_any_other(store):
    store.add([entry("queued")])
    [unqueued] = store.lease_unqueued([("a", "script")], LONG).leases
    assert (unqueued.payload, lease(store)) == ("script", [])
    finish(store, unqueued, wait=LONG)
    assert names(store.lease_unqueued([("a", "early"), ("b", "other")], LONG).leases) == ["other"]
    assert store.tally().queued == 1
