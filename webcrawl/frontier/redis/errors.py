"""Which of Redis's errors pass by themselves, and what the others mean to a user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis import exceptions

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import StoreUnavailableError

_PASSING = re.compile(
    r"\b(BUSY|CLUSTERDOWN|LOADING|MASTERDOWN|MISCONF|NOREPLICAS|READONLY|TRYAGAIN|UNBLOCKED)\b"
)
# A cluster gives these while a slot is on its way from one node to another.
RESHARDING = (exceptions.AskError, exceptions.TryAgainError, exceptions.ClusterError)
_UNAVAILABLE = (
    *(redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError),
    *(exceptions.RedisClusterException, *RESHARDING),
)


class CrawlLostError(UserError):
    def __init__(self, crawl_id: str) -> None:
        super().__init__(
            f"Redis does not hold the crawl {crawl_id!r}, or holds only a part of it. Check the "
            "crawl_id, and that REDIS_URL names the right server and database. If Redis has lost "
            "the crawl, stop its workers and run `webcrawl rebuild` on their storage, or on all "
            "their job directories. A new crawl needs seeds and a new job directory."
        )


class OtherCrawlError(UserError):
    def __init__(self, crawl_id: str) -> None:
        super().__init__(
            f"This job belongs to an earlier crawl named {crawl_id!r}, and Redis now holds another "
            "of that name. To join that one, start in a new job directory."
        )


class RolledBackError(UserError):
    def __init__(self, crawl_id: str) -> None:
        super().__init__(
            f"Redis has forgotten more of its changes to the crawl {crawl_id!r} than this worker "
            "can repeat, as it does after a restart without `appendonly yes`. Resume, and that "
            "work is done again. `webcrawl verify` shows whether anything else is amiss."
        )


def is_passing(error: Exception) -> bool:
    return isinstance(error, _UNAVAILABLE) or bool(_PASSING.search(str(error)))


@contextmanager
def translated_errors(client: Any = None, crawl_id: str = "") -> Iterator[None]:
    """Raise StoreUnavailableError for a passing Redis error, and UserError for any other."""
    try:
        yield
    except redis.AuthenticationError:
        raise UserError(
            "Redis refused the login: the password is missing or wrong. Give it as in "
            "REDIS_URL=redis://:PASSWORD@HOST:6379, or in the environment as REDIS_PASSWORD."
        ) from None
    except (redis.RedisError, exceptions.RedisClusterException) as error:
        if is_passing(error):
            if isinstance(client, redis.Redis):  # The name may lead to another server by now.
                client.connection_pool.disconnect(inuse_connections=False)
            raise StoreUnavailableError(str(error)) from error
        if "LOST " in str(error):
            raise CrawlLostError(crawl_id) from None
        raise UserError(f"Redis refused a step of the crawl: {error}") from error
