"""Makes the fixtures for the present format: `./run python -m tests.formats.make`.

Run it once for each new format, and never for one that has been released.
"""

import json
import shutil
import tempfile
from pathlib import Path

import redis

from tests.support.crawling import Crawl
from tests.support.maze import maze
from tests.support.servers import RedisServer
from tests.support.site import Site
from webcrawl.repository.job import FORMAT

HERE = Path(__file__).parent
PORTS = {"embedded": 18731, "redis": 18732}  # a job holds its URLs, so these cannot be made up


def site_for(store):
    return Site(maze(20), address="127.0.19.1", port=PORTS[store])


def dump(url):
    """As plain commands, which any version of Redis can replay."""
    client, commands = redis.from_url(url, decode_responses=True), []
    for key in sorted(client.keys()):
        if ":reply:" in key or "(workers)" in key:  # the first passes, the second names a machine
            continue
        match client.type(key):
            case "hash":
                commands += [["HSET", key, *pair] for pair in client.hgetall(key).items()]
            case "list":
                commands.append(["RPUSH", key, *client.lrange(key, 0, -1)])
            case "set":
                commands.append(["SADD", key, *client.smembers(key)])
            case "zset":
                pairs = client.zrange(key, 0, -1, withscores=True)
                commands += [["ZADD", key, score, member] for member, score in pairs]
    return commands


def make(store, work):
    site, server = site_for(store), RedisServer(work / "redis")
    try:
        crawl = Crawl(work / store, **({"REDIS_URL": server.url} if store == "redis" else {}))
        crawl(site, max_pages=10, WEBCRAWL_REDIS_SHARDS=2)
        (crawl.path / "expected.json").write_text(json.dumps(crawl.rows()))
        (crawl.path / "redis.json").write_text(json.dumps(dump(server.url)))
    finally:
        site.stop()
        server.kill()
    for name in ("crawl.log", "lock"):
        (crawl.path / name).unlink()
    shutil.make_archive(str(HERE / f"{FORMAT}-{store}"), "xztar", crawl.path)


if __name__ == "__main__":
    for name in PORTS:
        with tempfile.TemporaryDirectory() as directory:
            make(name, Path(directory))
