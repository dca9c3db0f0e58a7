"""Reaching the primary that a group of Sentinels names.

A URL is either that of any one Sentinel, or `redis+sentinel://HOST:PORT,HOST:PORT/NAME/DB`.
"""

import contextlib
import math
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel, SentinelConnectionPool

from webcrawl.core.errors import UserError

Address = tuple[str, int]

_SUFFIX, _PORT = "+sentinel", 26379
_ASK_EVERY = 0.5
_TIMEOUT = 1


class Group(NamedTuple):
    addresses: list[Address]
    name: str  # This is empty if the Sentinels' only primary is meant.
    params: dict[str, Any]  # These are for the connections to the primary.

    @classmethod
    def of(cls, url: str, params: Mapping[str, Any]) -> Self:
        parts = urlsplit(url)
        login, at, hosts = parts.netloc.rpartition("@")
        places = [urlsplit(f"//{host}") for host in hosts.split(",")]
        name, db = "", parts.path.strip("/")
        if names_a_group(url):
            name, _, db = db.partition("/")
        scheme = parts.scheme.removesuffix(_SUFFIX)
        own = dict(parse_url(f"{scheme}://{login}{at}primary/{db}?{parts.query}"))
        del own["host"]
        own["ssl"] = bool(own.pop("connection_class", None))
        addresses = [(place.hostname or "localhost", place.port or _PORT) for place in places]
        return cls(addresses, unquote(name), {**params, **own})


def names_a_group(url: str) -> bool:
    return urlsplit(url).scheme.endswith(_SUFFIX)


def client_through(url: str, params: Mapping[str, Any]) -> Any:
    """Return a client for the primary. Raise ResponseError if the URL names no Sentinel."""
    group = Group.of(url, params)
    failures = []
    for address in group.addresses:
        try:
            return _introduced_by(address, group)
        except (redis.ConnectionError, redis.TimeoutError) as error:
            failures.append(error)
    raise failures[0]


def _introduced_by(address: Address, group: Group) -> Any:
    """Ask one Sentinel for the primary's name and for the other Sentinels."""
    params = {name: value for name, value in group.params.items() if name.startswith("ssl")}
    params |= {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT}
    try:
        peers = _peers_by_primary(address, params)
    except redis.AuthenticationError:  # Sentinels have either no password or the primary's.
        params |= {name: group.params.get(name) for name in ("username", "password")}
        peers = _peers_by_primary(address, params)
    names = sorted(peers)
    name = group.name or (names[0] if len(names) == 1 else "")
    if name not in names:
        raise UserError(
            f"The Sentinel at {address[0]}:{address[1]} watches {', '.join(names) or 'nothing'}. "
            f"Name one of its primaries, as in redis+sentinel://{address[0]}:{address[1]}/NAME."
        )
    addresses = dict.fromkeys([address, *group.addresses, *peers[name]])
    manager = Sentinel(addresses, sentinel_kwargs=params)
    return manager.master_for(name, connection_pool_class=_WatchfulPool, **group.params)


def _peers_by_primary(address: Address, params: Mapping[str, Any]) -> dict[str, list[Address]]:
    client: Any = redis.Redis(*address, **params, retry=Retry(NoBackoff(), 0))
    with client:
        return {
            name: [(peer["ip"], peer["port"]) for peer in client.sentinel_sentinels(name)]
            for name in client.sentinel_masters()
        }


class _WatchfulPool(SentinelConnectionPool):
    """A pool that keeps asking for the primary, since a replaced one takes writes for a while."""

    _asked_at = -math.inf

    def get_connection(self, *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() - self._asked_at > _ASK_EVERY:
            with contextlib.suppress(redis.ConnectionError):  # The primary may outlive them all.
                self.proxy.get_master_address()  # This drops the connections to any other server.
            self._asked_at = time.monotonic()
        return super().get_connection(*args, **kwargs)
