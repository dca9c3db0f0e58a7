"""The list through which a running crawl is fed, under the name that scrapy-redis gives it."""

from collections.abc import Sequence
from typing import Any

from webcrawl.frontier.redis.shards import REJECTS_KEY, translated_errors

_BATCH = 500
# Two workers may have read the same lines, so each is removed only if it is still the last.
_REMOVE = """
for _, line in ipairs(ARGV) do
  if redis.call('LINDEX', KEYS[1], -1) == line then redis.call('RPOP', KEYS[1]) end
end
"""


class Feed:
    """The feed. A line stays in it until it is in the frontier, so a crash can only repeat it."""

    def __init__(self, client: Any, crawl_id: str) -> None:
        self.key = f"{crawl_id}:start_urls"
        self.rejects_key = REJECTS_KEY % crawl_id
        self._client = client

    def __len__(self) -> int:
        return int(self._call("LLEN", self.key))

    def oldest(self) -> list[str]:
        return list(reversed(self._call("LRANGE", self.key, -_BATCH, -1)))

    def reject(self, line: str) -> None:
        self._call("LPUSH", self.rejects_key, line)

    def remove(self, lines: Sequence[str]) -> None:
        self._call("EVAL", _REMOVE, 1, self.key, *lines)

    def _call(self, *command: Any) -> Any:
        with translated_errors():
            return self._client.execute_command(*command)
