"""The list through which a running crawl is fed, under the name that scrapy-redis gives it."""

from collections.abc import Sequence
from typing import Any

from webcrawl.frontier.redis.shards import Shards, feed_key, rejects_key, translated_errors

_BATCH = 500
# Two workers may have read the same lines, so each is removed only if it is still the last.
_REMOVE = """
for _, line in ipairs(ARGV) do
  if redis.call('LINDEX', KEYS[1], -1) == line then redis.call('RPOP', KEYS[1]) end
end
"""


def has_lines(client: Any, crawl_id: str) -> bool:
    with translated_errors():
        return bool(client.llen(feed_key(crawl_id)))


class Feed:
    """A line stays in the list until it is in the frontier, so a crash can only repeat it."""

    def __init__(self, shards: Shards) -> None:
        self.key = feed_key(shards.crawl_id)
        self.rejects_key = rejects_key(shards.crawl_id)
        self._shards = shards

    def __len__(self) -> int:
        return int(self._shards.ask([("LLEN", self.key)])[0])

    def oldest(self) -> list[str]:
        lines: list[str] = self._shards.ask([("LRANGE", self.key, -_BATCH, -1)])[0]
        return lines[::-1]

    def reject(self, line: str) -> None:
        self._shards.ask([("LPUSH", self.rejects_key, line)])

    def remove(self, lines: Sequence[str]) -> None:
        with self._shards.errors():
            self._shards.client.eval(_REMOVE, 1, self.key, *lines)
