"""How a crawl's keys are spread over Redis, and how its scripts are run."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from importlib.resources import files
from typing import Any

import xxhash
from redis import exceptions

from webcrawl.core.containers import batches
from webcrawl.core.formats import FORMAT
from webcrawl.frontier.redis.errors import RESHARDING, CrawlLostError, translated_errors

SHARED_KEY = "webcrawl:{%s}:shared"
REJECTS_KEY = "%s:start_urls:rejected"

Call = tuple[int, Sequence[Any]]  # This is a shard, and the rows that a script gets there.

_BATCH = 1000  # This many rows keep a script to a few milliseconds.
_TIME_FOR_A_SLOT = 3.0  # A slot that takes longer to migrate counts as an outage.


class Shards:
    def __init__(self, client: Any, crawl_id: str, *, create: int | None, token: str = "") -> None:
        """Open a crawl's shards. If there is no such crawl, make it with `create` shards.

        The `token` of whoever made the crawl tells it from others that had its id.
        """
        self.client = client
        self.crawl_id = crawl_id
        self.shared_key = SHARED_KEY % crawl_id
        with self.errors():
            if create and not client.hexists(self.shared_key, "shards"):
                # The shards come first: a crawl that has a count of them is whole.
                for shard in range(create):
                    client.hsetnx(self.key(shard, "counts"), "moves", 0)
                client.hsetnx(self.shared_key, "format", FORMAT)
                client.hsetnx(self.shared_key, "token", token)
                client.hsetnx(self.shared_key, "shards", create)
            count, token = client.hmget(self.shared_key, "shards", "token")
        self.count, self.token = int(count or 0), token or ""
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
        calls = calls_for(rows)
        replies = self.run_all(script, calls, *more)
        return [(shard, reply) for (shard, _), reply in zip(calls, replies, strict=True)]

    def run_all(self, script: str, calls: Sequence[Sequence[Any]], *more: str) -> list[Any]:
        """Run a script for each call, in one round trip, and return the replies.

        A call is a shard, the script's input, and any arguments of its own. If a server lacks the
        script, it is sent the source, and all calls are repeated.
        """
        source, digest = _source(script)
        arguments = [
            (2, self.key(shard), self.key(shard, "counts"), json.dumps(given), *own, *more)
            for shard, given, *own in calls
        ]
        with self.errors():
            try:
                return self._send([("EVALSHA", digest, *call) for call in arguments])
            except exceptions.NoScriptError:
                return [self._send([("EVAL", source, *call)])[0] for call in arguments]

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
        give_up = time.monotonic() + _TIME_FOR_A_SLOT
        while True:
            try:
                return self._send_once(commands)
            except RESHARDING:
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.05)

    def _send_once(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        if len(commands) < 2:
            return [self.client.execute_command(*command) for command in commands]
        with self.client.pipeline(transaction=False) as pipeline:
            for command in commands:
                pipeline.execute_command(*command)
            # redis-py would put the command, and so crawled text, into the error's message.
            replies = list(pipeline.execute(raise_on_error=False))
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies

    def errors(self) -> AbstractContextManager[None]:
        return translated_errors(self.client, self.crawl_id)


def calls_for(rows: Iterable[tuple[int, Sequence[Any]]]) -> list[Call]:
    shares = by_shard(rows).items()
    return [(shard, batch) for shard, share in shares for batch in batches(share, _BATCH)]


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


def lua(name: str) -> str:
    return (files(__package__) / "lua" / f"{name}.lua").read_text()


@cache
def _source(script: str) -> tuple[str, str]:
    names = ["_shard", "_buckets", script] if script.startswith("bucket_") else ["_shard", script]
    source = "".join(map(lua, names))
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
