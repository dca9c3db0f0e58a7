"""What only the Redis store has to get right."""

import secrets

import pytest
import redis
from redis.crc import key_slot

from tests.frontier.test_contract import LONG, entry, finish, lease, names
from webcrawl.frontier.redis.shards import CrawlLostError, RolledBackError, Shards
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


def test_no_lease_ends_once_a_shard_has_forgotten_this_workers_links(shards):
    store = RedisStore(shards, "w")
    store.add([entry("page")])
    [leased] = lease(store)
    store.add([entry("link", "b")])
    shards.client.hincrby(shards.key(shards.of_host("b"), "marks"), "w", -1)

    with pytest.raises(RolledBackError):
        finish(store, leased)
    assert store.tally().leased == 1
