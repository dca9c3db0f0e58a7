"""Redis while it is busy, and while one server takes over from another."""

import contextlib
import threading

import pytest
import redis

from tests.support.crawling import scaled, wait_until
from tests.support.maze import maze, outcome
from tests.support.servers import Sentinel, from_conda_forge
from tests.support.site import endless
from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.frontier.redis.feed import Feed
from webcrawl.frontier.redis.server import client_for
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore


def replica_of(primary, own_redis, *options, **more):
    replica = own_redis("--replicaof", "127.0.0.1", primary.port, *options, **more)
    password = options[-1] if options else None
    client = redis.from_url(replica.url, password=password)

    def is_in_step():
        with contextlib.suppress(redis.BusyLoadingError):
            return client.info("replication")["master_link_status"] == "up"

    wait_until(is_in_step)
    return replica


def test_a_busy_server_and_a_lack_of_replicas_pass(own_redis):
    server = own_redis("--busy-reply-threshold", "10")
    store = RedisStore(Shards(client_for(server.url, {}), "busy", create=4), "w")
    admin, changes = redis.from_url(server.url), {host: {"LOST name": "1"} for host in "abcdef"}
    store.set_host_state(changes)

    admin.config_set("min-replicas-to-write", 1)
    with pytest.raises(StoreUnavailableError, match="NOREPLICAS"):
        store.set_host_state(changes)
    admin.config_set("min-replicas-to-write", 0)

    def is_busy():
        try:
            store.tally()
        except StoreUnavailableError as error:
            return "BUSY" in str(error)

    script = redis.Connection(host="127.0.0.1", port=server.port)
    script.send_command("EVAL", "while true do end", 0)
    wait_until(is_busy)
    with pytest.raises(StoreUnavailableError, match="BUSY"):
        store.set_host_state(changes)
    admin.script_kill()
    wait_until(lambda: not is_busy())
    store.set_host_state(changes)


def test_a_name_that_moves_to_the_new_primary_is_followed(own_redis, tmp_path):
    old = own_redis("--unixsocket", tmp_path / "old")
    new = own_redis("--unixsocket", tmp_path / "new", "--replicaof", "127.0.0.1", old.port)
    (name := tmp_path / "name").symlink_to("old")
    store = RedisStore(Shards(client_for(f"unix://{name}", {}), "moved", create=4), "w")
    changes, admin = {host: {"name": "1"} for host in "abcdef"}, redis.from_url(old.url)
    wait_until(lambda: admin.info("replication").get("slave0", {}).get("state") == "online")

    admin.execute_command("FAILOVER")
    wait_until(lambda: admin.info("replication")["master_failover_state"] == "no-failover")
    name.unlink()
    name.symlink_to("new")

    with pytest.raises(StoreUnavailableError, match="read only"):
        store.set_host_state(changes)
    store.set_host_state(changes)
    assert len(redis.from_url(new.url).keys("*:state:*")) == len(changes)


def test_the_ways_to_name_a_primary_through_a_sentinel(launch, own_redis):
    primary, dead = own_redis("--requirepass", "hunter2"), own_redis()
    sentinel = launch(Sentinel, primary, "hunter2", patience=600_000)
    at = f"127.0.0.1:{sentinel.port}"
    dead.kill()

    for url, db in [
        (f"redis://:hunter2@{at}", 0),
        (f"redis://:hunter2@{at}/3", 3),
        (f"redis+sentinel://:hunter2@127.0.0.1:{dead.port},{at}/crawls/2", 2),
    ]:
        client_for(url, {}).set("url", url)
        assert redis.from_url(primary.url, password="hunter2", db=db).get("url").decode() == url
    with pytest.raises(UserError, match="watches crawls"):
        client_for(f"redis+sentinel://{at}/other", {})


@pytest.mark.parametrize("kind", ["redis", "valkey"])
def test_a_failover_that_loses_changes_loses_no_page_and_breaks_no_delay(
    kind, launch, own_redis, serve, crawl
):
    program = from_conda_forge("valkey-server") if kind == "valkey" else None
    primary = own_redis(program=program)
    replica = replica_of(primary, own_redis, program=program)
    sentinel = launch(Sentinel, primary, patience=int(scaled(2000)))
    sentinel.wait_for_a_replica()
    may_end = threading.Event()
    site, open_ended = serve(maze(40)), serve(otherwise=endless(until=may_end.is_set))
    site.hold_after(8)
    options = {"REDIS_URL": sentinel.url, "WEBCRAWL_LEASE_TIME": scaled(4), "delay": 0.05}
    process = crawl.start(site, open_ended, **options)
    wait_until(lambda: site.is_holding)

    admin = redis.from_url(primary.url)
    admin.set("sent", 1)  # A replica that is new gets no changes for up to a second.
    assert admin.wait(1, 0) == 1
    admin.execute_command("ACL", "SETUSER", "default", "-psync", "-sync")
    admin.client_kill_filter(_type="replica")  # It hears nothing of what follows.
    site.hold_after(6)
    wait_until(lambda: site.is_holding)
    primary.kill()
    site.release()
    wait_until(lambda: "Redis is back" in process.err)
    may_end.set()
    process.wait()

    assert sentinel.primary_port() == replica.port
    assert len(outcome(crawl.rows(), [site])[1]) == 32
    assert min(site.gaps + open_ended.gaps) >= 0.05
    assert "finished and complete" in process.err
    assert "Sound" in crawl.webcrawl("verify").out


@pytest.mark.parametrize("command", ["LPUSH", "SADD", "ZADD"])
def test_the_feed_is_read_whichever_type_it_has(command, redis_url):
    client = redis.from_url(redis_url, decode_responses=True)
    feed = Feed(client, f"fed-by-{command}")
    for score, line in [(2, "first"), (1, "second")]:
        client.execute_command(command, feed.key, *[score] * (command == "ZADD"), line)

    lines = feed.next_lines()

    assert (sorted(lines) if command == "SADD" else lines) == ["first", "second"]
    assert (len(feed), feed.misfit()) == (2, None)
    feed.remove(lines)
    assert len(feed) == 0


def test_a_feed_of_another_type_is_warned_of(serve, crawl, redis_url):
    redis.from_url(redis_url).set("misfed:start_urls", "http://127.0.0.1/")

    done = crawl(serve({"/": "home"}), REDIS_URL=redis_url, crawl_id="misfed")

    assert done.err.count("misfed:start_urls is a string") == 1
