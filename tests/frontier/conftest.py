import secrets

import pytest
import redis

from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore
from webcrawl.frontier.sqlite.store import SqliteStore


@pytest.fixture(params=["sqlite", "redis"])
def open_store(request, tmp_path):
    """Opens the store of a name, as one and the same worker. A new name makes an empty one."""
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    test = secrets.token_hex(4)

    def opened(name="crawl"):
        if url is None:
            return SqliteStore(tmp_path / name)
        client = redis.from_url(url, decode_responses=True)
        return RedisStore(Shards(client, f"{test}-{name}", create=4), "worker", poll=0)

    return opened


@pytest.fixture
def store(open_store):
    store = open_store()
    yield store
    store.close()
