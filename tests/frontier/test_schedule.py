"""Background fetches and the revisit schedule, on both stores."""

import time

from tests.frontier.test_contract import LONG, entry, finish, lease, names
from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import BACKGROUND, Fate, Release, Settlement
from webcrawl.frontier.schedule import Scheduled
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original
from webcrawl.policy.duplicates.signature import Signature
from webcrawl.urls.canonical import fingerprint


def scheduled(name, due, host="a"):
    return Scheduled(fingerprint(name), host, due, name)


def background(store, limit=100):
    return store.lease(limit, LONG, background=True).leases


def contents(store):
    return sorted(one for batch in store.schedule.batches() for one in batch)


def test_what_is_scheduled_is_no_work_until_it_is_requeued(store):
    store.add([entry("x")])
    [leased] = lease(store)
    for _ in range(2):
        finish(
            store,
            leased,
            fate=Fate.SCHEDULE,
            id=fingerprint("x"),
            payload="x and its history",
            due=50,
        )
    assert (store.tally().active, store.schedule.next_due()) == (0, 50)

    assert [store.schedule.requeue_due(until, 10) for until in (49, 50, 50)] == [0, 1, 0]

    assert (store.tally().background, store.schedule.next_due()) == (1, None)
    assert names(lease(store)) == ["x and its history"]
    assert store.tally().background == 0


def test_the_earliest_are_requeued_first_and_come_after_all_else(store):
    store.schedule.amend(
        [(scheduled(name, due), "") for name, due in {"c": 3, "a": 1, "b": 2}.items()]
    )
    store.schedule.requeue_due(10, 2)
    store.add([entry("new", priority=2**52)])
    order = []
    while leases := lease(store):
        order += names(leases)
        finish(store, leases[0])
    assert (order, contents(store)) == (["new", "a", "b"], [scheduled("c", 3)])


def test_an_amendment_fails_if_the_entry_has_changed_or_left(store):
    old = [scheduled(str(n), n, f"host{n % 7}") for n in range(2500)]
    store.schedule.amend([(one, "") for one in old])
    assert contents(store) == sorted(old)
    store.schedule.requeue_due(0, 10)

    new = [one._replace(due=0.5, payload="new") for one in old[:4]]
    store.schedule.amend(list(zip(new, ["0", "1", "stale", ""], strict=True)))

    found = store.schedule.find([(one.id, one.host) for one in new])
    assert sorted(found) == sorted([new[1], old[2], old[3]])


def test_background_fetches_can_go_first_but_never_out_of_turn(store):
    store.add([entry("page"), entry("other", "b"), entry("revisit", "a", BACKGROUND)])
    store.add([entry("robots", "a", -BACKGROUND)])
    [first] = background(store)
    assert (first.payload, background(store)) == ("robots", [])
    finished = time.monotonic()
    finish(store, first, wait=0.3)

    while not (leases := background(store)):
        time.sleep(0.01)

    assert time.monotonic() - finished >= 0.3
    assert names(leases) == ["revisit"]
    assert names(lease(store)) == ["other"]


def test_a_background_fetch_counts_while_it_is_deferred_or_returned(store):
    store.add([entry("x", priority=BACKGROUND)])
    finish(store, background(store)[0], fate=Fate.RETURN)
    assert store.tally().background == 1
    finish(store, background(store)[0], fate=Fate.DEFER, payload="x", priority=BACKGROUND)
    assert store.tally().background == 1
    store.lease(0, LONG)
    store.requeue(lambda payload: entry("x!", priority=BACKGROUND))
    assert store.tally().background == 1
    assert names(background(store)) == ["x!"]
    assert store.tally().background == 0


def test_a_spent_budget_is_the_one_hold_that_spares_background_fetches(store):
    holds = {"a": Reason.MAX_PAGES_PER_HOST.value, "b": "failing"}
    store.add([entry(f"{host}{p}", host, p) for host in holds for p in (0, BACKGROUND)])
    for one in lease(store):
        store.release([Release(one.token, one.host, hold=holds[one.host])])
        store.settle([Settlement(one.token, one.host, Fate.RETURN)])

    assert (lease(store), store.tally().background) == ([], 1)
    assert names(background(store)) == [f"a{BACKGROUND}"]
    store.clear_holds(0)
    assert names(background(store)) == [f"b{BACKGROUND}"]


def test_a_withdrawn_original_leaves_its_buckets_to_others(store):
    pages = [Original(n, f"http://a/{n}", Signature(7)) for n in range(BUCKET_SIZE + 1)]
    store.index.file(pages[:-1])

    store.index.withdraw(store.index.find([0, 99]))
    store.index.file(pages[-1:])

    assert sorted(store.index.candidates([7])[7]) == pages[1:]
    assert store.index.find([0]) == []
