"""The key through which a running crawl is fed, under the name that scrapy-redis gives it."""

from collections.abc import Sequence
from typing import Any

from webcrawl.frontier.redis.errors import translated_errors
from webcrawl.frontier.redis.shards import REJECTS_KEY, lua

_BATCH = 500


class Feed:
    """The feed, which is a list, a set or a sorted set.

    A line stays in it until it is in the frontier, so a crash can only repeat it.
    """

    def __init__(self, client: Any, crawl_id: str) -> None:
        self.key = f"{crawl_id}:start_urls"
        self.rejects_key = REJECTS_KEY % crawl_id
        self._client = client
        self._script = lua("feed")

    def __len__(self) -> int:
        return int(self._run("count"))

    def next_lines(self) -> list[str]:
        """Return the oldest lines of a list, or those of a sorted set with the highest scores."""
        return list(self._run("read", _BATCH))

    def misfit(self) -> str | None:
        """Return the type of the key, if it is one that cannot be a feed."""
        kind: str = self._call("TYPE", self.key)
        return None if kind in ("none", "list", "set", "zset") else kind

    def reject(self, line: str) -> None:
        self._call("LPUSH", self.rejects_key, line)

    def remove(self, lines: Sequence[str]) -> None:
        self._run("remove", *lines)

    def _run(self, *arguments: Any) -> Any:
        return self._call("EVAL", self._script, 1, self.key, *arguments)

    def _call(self, *command: Any) -> Any:
        with translated_errors(self._client):
            return self._client.execute_command(*command)
