"""Connecting to Redis, and judging whether it is set up to keep a crawl."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from webcrawl.frontier.redis import sentinel
from webcrawl.frontier.redis.errors import is_passing, translated_errors

_TIMEOUT = 5


def _from_url(url: str, redis_cls: Any = redis.Redis, **params: Any) -> Any:
    return redis_cls.from_url(url, **params)


def client_for(
    url: str, given: Mapping[str, Any], connect: Callable[..., Any] | None = None
) -> Any:
    """Return a client for one server, for the cluster that it belongs to, or for its primary."""
    params = {
        "socket_timeout": _TIMEOUT,
        "socket_connect_timeout": _TIMEOUT,
        "retry": Retry(NoBackoff(), 1),  # The store executor waits out longer outages.
        "password": os.environ.get("REDIS_PASSWORD"),
        **given,
        "decode_responses": True,
        "encoding_errors": "surrogateescape",  # Anyone can push any bytes to the feed.
    }
    connect = connect or _from_url
    with translated_errors():
        if sentinel.names_a_group(url):
            return sentinel.client_through(url, params)
        client = connect(url=url, **params)
        try:
            mode = _mode_of(client)
        except (redis.AuthenticationError, redis.ResponseError):
            # A Sentinel refuses the password and the database that are meant for its primary.
            with contextlib.suppress(redis.RedisError):
                return sentinel.client_through(url, params)
            raise
        if mode == "standalone":
            return client
        client.close()
        if mode == "sentinel":
            return sentinel.client_through(url, params)
        return connect(url=url, **params | {"redis_cls": redis.RedisCluster})


def _mode_of(client: Any) -> str:
    if not isinstance(client, redis.Redis):  # The user has chosen a class of their own.
        return "standalone"
    client.ping()
    server = _info(client, "server")
    return str(server.get("redis_mode") or server.get("server_mode") or "standalone")


def risks(client: Any) -> list[str]:
    """Return a warning for each visible setting of the server that could lose a crawl."""
    with translated_errors():
        if hasattr(client, "get_primaries"):  # Only the client of a cluster has this.
            servers = [client.get_redis_connection(node) for node in client.get_primaries()]
        else:
            servers = [client]
        return sorted({risk for server in servers for risk in _risks_of(server)})


def _risks_of(server: Any) -> Iterator[str]:
    if _info(server, "persistence").get("aof_enabled") == 0:
        yield "Redis has `appendonly no`, so its restart would lose the crawl. Set it to `yes`."
    with contextlib.suppress(redis.ResponseError):  # Hosted servers often refuse CONFIG.
        if server.config_get("appendfsync").get("appendfsync") == "no":
            yield "Redis has `appendfsync no`. Set it to `everysec` or `always`."
    if (policy := _info(server, "memory").get("maxmemory_policy", "noeviction")) != "noeviction":
        yield (
            f"Redis has `maxmemory-policy {policy}`, so it may drop parts of the crawl when it is "
            "full. Set it to `noeviction`."
        )


def _info(server: Any, section: str) -> dict[str, Any]:
    try:
        return dict(server.info(section))
    except redis.ResponseError as error:
        if is_passing(error):
            raise
        return {}
