"""How a crawl's keys are spread over Redis, and how its scripts are run."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import redis
import xxhash
from redis import exceptions

from webcrawl.core.containers import batches
from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT
from webcrawl.frontier.contract import StoreUnavailableError

SHARED_KEY = "webcrawl:{%s}:shared"
REJECTS_KEY = "%s:start_urls:rejected"

_BATCH = 1000  # This many rows keep a script to a few milliseconds.
_PASSING = ("BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MISCONF", "NOREPLICAS", "TRYAGAIN")
_UNAVAILABLE = (
    *(redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError),
    *(exceptions.ClusterError, exceptions.RedisClusterException, exceptions.TryAgainError),
    exceptions.AskError,
)


class CrawlLostError(UserError):
    def __init__(self, crawl_id: str) -> None:
        super().__init__(
            f"Redis does not hold the crawl {crawl_id!r}, or holds only a part of it. Check the "
            "crawl_id, and that REDIS_URL names the right server and database. If Redis has lost "
            "the crawl, stop its workers and run `webcrawl rebuild` on all their job directories. "
            "A new crawl needs seeds and a new job directory."
        )


class RolledBackError(UserError):
    def __init__(self, crawl_id: str) -> None:
        super().__init__(
            f"Redis has forgotten its latest changes to the crawl {crawl_id!r}, as it does after "
            "a failover or a restart without `appendonly yes`. Resume, and that work is repeated. "
            "`webcrawl verify` shows whether anything else is amiss."
        )


class Shards:
    def __init__(self, client: Any, crawl_id: str, *, create: int | None) -> None:
        """Open a crawl's shards. If there is no such crawl, make it with `create` shards."""
        self.client = client
        self.crawl_id = crawl_id
        self.shared_key = SHARED_KEY % crawl_id
        with self.errors():
            if create and not client.hexists(self.shared_key, "shards"):
                # The shards come first: a crawl that has a count of them is whole.
                for shard in range(create):
                    client.hsetnx(self.key(shard, "counts"), "moves", 0)
                client.hsetnx(self.shared_key, "format", FORMAT)
                client.hsetnx(self.shared_key, "shards", create)
            self.count = int(client.hget(self.shared_key, "shards") or 0)
        if not self.count:
            raise CrawlLostError(crawl_id)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.count))

    def key(self, shard: int, name: str = "") -> str:
        return f"webcrawl:{{{self.crawl_id}:{shard}}}:{name}"

    def of_host(self, host: str) -> int:
        return xxhash.xxh3_64_intdigest(host.encode()) % self.count

    def run(self, script: str, shard: int, argument: Any) -> Any:
        return self.run_all(script, [(shard, argument)])[0]

    def run_by_host(
        self, script: str, rows: Iterable[Sequence[Any]], *more: str
    ) -> list[tuple[int, Any]]:
        """Call `run_each` with rows that name their host second."""
        return self.run_each(script, ((self.of_host(row[1]), row) for row in rows), *more)

    def run_each(
        self, script: str, rows: Iterable[tuple[int, Sequence[Any]]], *more: str
    ) -> list[tuple[int, Any]]:
        """Run a script on each shard with that shard's rows, and return each shard and reply."""
        calls = [
            (shard, batch)
            for shard, share in by_shard(rows).items()
            for batch in batches(share, _BATCH)
        ]
        replies = self.run_all(script, calls, *more)
        return [(shard, reply) for (shard, _), reply in zip(calls, replies, strict=True)]

    def run_all(self, script: str, calls: Sequence[tuple[int, Any]], *more: str) -> list[Any]:
        """Run a script for each call, in one round trip, and return the replies.

        If a server lacks the script, it is sent the source, and all calls are repeated.
        """
        source, digest = _source(script)
        arguments = [(1, self.key(shard), json.dumps(given), *more) for shard, given in calls]
        with self.errors():
            try:
                return self._send([("EVALSHA", digest, *call) for call in arguments])
            except exceptions.NoScriptError:
                return [self.client.eval(source, *call) for call in arguments]

    def ask(self, commands: Iterable[Sequence[Any]]) -> list[Any]:
        """Return the replies to plain commands, sent in one round trip."""
        with self.errors():
            return self._send(list(commands))

    def scan(self, scanner: Callable[..., Any], name: str) -> Iterator[tuple[int, list[Any]]]:
        """Yield each shard with batches of its key `name`, read by a client's `*scan_iter`."""
        with self.errors():
            for shard in self:
                for batch in batches(scanner(self.key(shard, name), count=_BATCH), _BATCH):
                    yield shard, batch

    def _send(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        if len(commands) < 2:
            return [self.client.execute_command(*command) for command in commands]
        with self.client.pipeline(transaction=False) as pipeline:
            for command in commands:
                pipeline.execute_command(*command)
            return list(pipeline.execute())

    def errors(self) -> AbstractContextManager[None]:
        return translated_errors(self.crawl_id)


def by_shard(rows: Iterable[tuple[int, Any]]) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for shard, row in rows:
        grouped[shard].append(row)
    return grouped


def delete_crawl(client: Any, crawl_id: str) -> int:
    """Delete a crawl's keys and count them.

    The shared key goes first, so that a half-deleted crawl never passes for a whole one.
    """
    with translated_errors():
        count: int = client.unlink(SHARED_KEY % crawl_id, REJECTS_KEY % crawl_id)
        keys = client.scan_iter(f"webcrawl:{{{crawl_id}:*", count=_BATCH)
        return count + sum(int(client.unlink(*batch)) for batch in batches(keys, _BATCH))


@contextmanager
def translated_errors(crawl_id: str = "") -> Iterator[None]:
    """Raise StoreUnavailableError for a passing Redis error, and UserError for any other."""
    try:
        yield
    except redis.AuthenticationError:
        raise UserError(
            "Redis refused the login: the password is missing or wrong. Give it as in "
            "REDIS_URL=redis://:PASSWORD@HOST:6379, or in the environment as REDIS_PASSWORD."
        ) from None
    except _UNAVAILABLE as error:
        raise StoreUnavailableError(str(error)) from error
    except redis.RedisError as error:
        if "LOST " in str(error):
            raise CrawlLostError(crawl_id) from None
        if str(error).startswith(_PASSING):
            raise StoreUnavailableError(str(error)) from error
        raise UserError(f"Redis refused a step of the crawl: {error}") from error


@cache
def _source(script: str) -> tuple[str, str]:
    lua = files(__package__) / "lua"
    names = ["_shard", "_buckets", script] if script.startswith("bucket_") else ["_shard", script]
    source = "".join((lua / f"{name}.lua").read_text() for name in names)
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
