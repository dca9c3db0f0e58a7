"""What only the Redis store has to get right."""

import secrets

import pytest
import redis
from redis.crc import key_slot

from tests.frontier.test_contract import LONG, entry, finish, lease, names
from webcrawl.frontier.budget import drained
from webcrawl.frontier.contract import Fate, Release, Settlement
from webcrawl.frontier.redis import journal
from webcrawl.frontier.redis.errors import CrawlLostError, RolledBackError
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore


@pytest.fixture
def shards(redis_url):
    return Shards(redis.from_url(redis_url, decode_responses=True), secrets.token_hex(4), create=4)


def test_a_lease_script_that_runs_twice_grants_once(shards):
    store = RedisStore(shards, "w")
    store.add([entry("1"), entry("2")])
    asked = {"worker": "w", "operation": "same", "ttl": LONG}
    asked |= {"limit": 5, "hosts": 5, "offers": 0}
    replies = [shards.run("lease", shards.of_host("a"), asked) for _ in range(2)]
    assert replies[0] == replies[1]
    assert store.tally().leased == 1


def test_workers_share_turns_and_reclaim_only_their_own_leases(shards):
    one, two = (RedisStore(shards, name, poll=0) for name in ("w", "w2"))
    one.add([entry("1"), entry("2")])
    [leased] = lease(two)
    one.reopen(0)
    assert lease(one) == []
    finish(two, leased)
    assert names(lease(one)) == ["2"]


def test_the_shard_count_is_fixed_when_the_crawl_is_made(shards):
    assert Shards(shards.client, shards.crawl_id, create=9).count == 4


def test_each_shard_lies_in_one_cluster_slot(shards):
    store = RedisStore(shards, "w")
    store.add([entry(str(n), f"{{host{n}}}") for n in range(40)])
    lease(store)
    keys = list(shards.client.scan_iter(f"*{shards.crawl_id}:*"))
    assert len({key_slot(key.encode()) for key in keys}) == 4


def test_a_lost_crawl_is_never_taken_for_a_finished_one(shards):
    store = RedisStore(shards, "w")
    shards.client.delete(shards.key(2, "counts"))
    with pytest.raises(CrawlLostError):
        store.tally()
    with pytest.raises(CrawlLostError):
        lease(store)


def snapshot(shards):
    """Return a function that takes the shards back to their present state, as a failover may."""
    raw = redis.Redis(**{n: shards.client.get_connection_kwargs()[n] for n in ("host", "port")})
    pattern = f"webcrawl:{{{shards.crawl_id}:*"
    dumps = {key: raw.dump(key) for key in raw.keys(pattern)}

    def roll_back():
        raw.delete(*raw.keys(pattern))
        for key, dump in dumps.items():
            raw.restore(key, 0, dump)

    return roll_back


@pytest.mark.parametrize("adds_more", [False, True])
def test_links_that_redis_forgets_are_sent_again_before_a_lease_ends(shards, adds_more):
    store = RedisStore(shards, "w", poll=0)
    store.add([entry("page")])
    [leased] = lease(store)
    roll_back = snapshot(shards)
    store.add([entry("link", "b")])
    store.set_host_state({"b": {"cookie": "old", "robots": "rules"}})
    roll_back()

    if adds_more:
        store.set_host_state({"b": {"cookie": "new"}})
    finish(store, leased)

    assert names(lease(store)) == ["link"]
    assert store.host_state("b") == {"cookie": "new" if adds_more else "old", "robots": "rules"}


def test_no_lease_ends_if_redis_forgets_more_than_the_worker_has_kept(shards, monkeypatch):
    monkeypatch.setattr(journal, "ROWS_KEPT", 2)
    store = RedisStore(shards, "w")
    store.add([entry("page")])
    [leased] = lease(store)
    roll_back = snapshot(shards)
    for name in "123":
        store.add([entry(name, "b")])
    roll_back()

    with pytest.raises(RolledBackError):
        finish(store, leased)
    assert RedisStore(shards, "resumed").tally().leased == 1


def test_links_that_redis_forgets_after_the_last_lease_keep_the_crawl_going(shards):
    store = RedisStore(shards, "w", poll=0)
    roll_back = snapshot(shards)
    store.add([entry("link")])
    roll_back()

    assert store.tally().queued == 1


def test_a_server_that_takes_over_lets_each_paced_host_wait_again(own_redis):
    client = redis.from_url(own_redis("--enable-debug-command", "yes").url, decode_responses=True)
    store = RedisStore(Shards(client, "paced", create=1), "w", poll=0)
    store.add([entry(name, host) for host in ("paced", "free") for name in (f"{host}1", host)])
    for one in lease(store):
        store.release([Release(one.token, one.host, 0, 1, LONG if one.host == "paced" else 0)])
        store.settle([Settlement(one.token, one.host)])

    client.execute_command("DEBUG", "CHANGE-REPL-ID")

    assert names(lease(store)) == ["free"]
    assert store.host("paced").due_in > LONG / 2


@pytest.mark.parametrize("is_published", [True, False])
def test_an_unpublished_page_counts_until_its_lease_runs_out(shards, is_published):
    store = RedisStore(shards, "w", poll=0)
    store.add([entry("page")])
    [leased] = lease(store)
    done = Settlement(leased.token, leased.host, pages=1, size=10)
    for _ in range(2):
        store.settle([done._replace(fate=Fate.UNPUBLISHED)])
    tally = store.tally()
    assert (tally.pages, tally.size, tally.leased, tally.unpublished) == (1, 10, 0, 1)
    assert not drained(store, tally)

    if is_published:
        store.settle([done])
    else:
        store.renew([leased], -1)

    assert names(lease(store)) == ([] if is_published else ["page"])
    tally = store.tally()
    assert (tally.pages, tally.size, tally.unpublished) == (
        (1, 10, 0) if is_published else (0, 0, 0)
    )
    assert (store.host("a").pages, tally.leased) == ((1, 0) if is_published else (0, 1))
