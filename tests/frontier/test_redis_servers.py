"""Redis as people run it: in a cluster, behind TLS and a password, or badly set up."""

import subprocess
import threading

import redis
import xxhash
from redis.crc import key_slot

from tests.support.crawling import scaled, wait_until
from tests.support.maze import maze, outcome
from tests.support.servers import free_port, installed
from tests.support.site import endless


def migrate(slot, nodes, until):
    """Move a slot to another node, and stop half-way for a while."""
    clients = [redis.from_url(node.url, decode_responses=True) for node in nodes]
    source, *others = sorted(clients, key=lambda c: -c.cluster("COUNTKEYSINSLOT", slot))
    target, port = others[0], others[0].get_connection_kwargs()["port"]
    source_id, target_id = (
        client.execute_command("CLUSTER", "MYID") for client in (source, target)
    )
    target.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)

    def move(keys):
        source.execute_command("MIGRATE", "127.0.0.1", port, "", 0, 60_000, "KEYS", *keys)

    def left():
        return source.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 10**6)

    move(left()[::2])
    wait_until(until)
    move(left())
    for client in (target, source, others[1]):
        client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)


def test_a_cluster_that_moves_a_slot_and_restarts_a_node(serve, new_crawl, own_redis):
    nodes = [own_redis("--cluster-enabled", "yes", "--cluster-port", free_port()) for _ in range(3)]
    addresses = [f"127.0.0.1:{node.port}" for node in nodes]
    create = [
        installed("redis-cli", "valkey-cli"),
        "--cluster",
        "create",
        *addresses,
        "--cluster-yes",
    ]
    subprocess.run(create, check=True, capture_output=True)
    clients = [redis.from_url(node.url) for node in nodes]
    wait_until(lambda: all(c.cluster("info")["cluster_state"] == "ok" for c in clients))
    sites = [serve(maze(40, salt=n, after=0.05)) for n in range(5)]
    may_end = threading.Event()
    open_ended = serve(otherwise=endless(until=may_end.is_set))
    workers = [new_crawl(REDIS_URL=node.url, crawl_id="spread", delay=0.02) for node in nodes[:2]]
    redis.RedisCluster.from_url(nodes[0].url).lpush("spread:start_urls", sites[0].url())

    processes = [worker.start(*sites[1:], open_ended) for worker in workers]
    wait_until(lambda: len(sites[1].log) > 10 and all("To join" in p.err for p in processes))
    shard = f"{{spread:{xxhash.xxh3_64_intdigest(sites[1].host.encode()) % 16}}}"
    migrate(key_slot(shard.encode()), nodes, lambda: "not answering" in processes[0].err)
    wait_until(lambda: "Redis is back" in processes[0].err)
    said = processes[0].err
    nodes[2].kill()
    wait_until(lambda: "not answering" in processes[0].err.removeprefix(said))
    may_end.set()
    nodes[2].start()
    for process in processes:
        process.wait()

    assert not any("rebuild" in process.err for process in processes)
    assert all(client.dbsize() > 5 for client in clients)
    job = new_crawl()
    workers[0].webcrawl("merge", workers[1].path, "--into", job.path)
    assert len(outcome(job.rows(), sites)[1]) == 5 * 32
    assert "Sound" in workers[0].webcrawl("verify", workers[1].path).out
    workers[0].webcrawl("forget")
    assert [client.dbsize() for client in clients] == [0, 0, 0]


def test_tls_and_a_password_from_the_environment(serve, crawl, own_redis, authority):
    port, pem, site = free_port(), authority.server_pem(), serve(maze(5))
    tls = ["--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem]
    own_redis(*tls, "--tls-auth-clients", "no", "--requirepass", "hunter2")
    url, env = f"rediss://127.0.0.1:{port}", {"REDIS_PASSWORD": "hunter2"}

    assert "certificate verify failed" in crawl(site, REDIS_URL=url, env=env, status=2).err
    done = crawl(site, REDIS_URL=f"{url}?ssl_ca_certs={authority.path}", env=env, LOG_LEVEL="DEBUG")

    assert "finished and complete" in done.err
    assert "hunter2" not in done.err
    assert not crawl.holds("hunter2")
    assert "REDIS_PASSWORD" in crawl(status=2).err


def test_settings_that_could_lose_the_crawl_are_warned_of(serve, new_crawl, own_redis, redis_url):
    site, careless = (
        serve({"/": "home"}),
        own_redis("--appendonly", "no", "--maxmemory-policy", "allkeys-lru"),
    )

    warnings = new_crawl()(site, REDIS_URL=careless.url).err

    assert "`appendonly no`" in warnings
    assert "`maxmemory-policy allkeys-lru`" in warnings
    assert "WARNING" not in new_crawl()(site, REDIS_URL=redis_url).err


def test_a_redis_that_comes_back_from_an_old_snapshot_loses_no_page(serve, crawl, own_redis):
    server, site = own_redis("--appendonly", "no"), serve(maze(100, after=0.01))
    process = crawl.start(site, REDIS_URL=server.url, WEBCRAWL_LEASE_TIME=scaled(2))
    wait_until(lambda: len(site.log) > 10)
    redis.from_url(server.url).save()
    wait_until(lambda: len(site.log) > 40)
    server.kill()
    server.start()

    process.wait()

    assert len(outcome(crawl.rows())[1]) == 80
    assert "Sound" in crawl.webcrawl("verify").out
