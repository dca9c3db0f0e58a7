"""Leasing from the best hosts of all shards, without asking each at every step."""

import json
import math
import secrets
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from webcrawl.frontier.contract import Grant, Lease, State
from webcrawl.frontier.redis.shards import Shards


class ShardLeaser:
    """The leaser decides which shards to ask for leases.

    A shard is asked when it said that it would have leases, when this worker has changed it, and
    every `poll` seconds for what other workers have done.
    """

    def __init__(self, shards: Shards, worker: str, poll: float) -> None:
        self._shards = shards
        self._worker = worker
        self._poll = poll
        # The times are kept by shard, once for background fetches alone and once for all entries.
        self._ask_at = {kind: dict.fromkeys(shards, -math.inf) for kind in (True, False)}
        with shards.errors():
            seconds, microseconds = shards.client.time()
        self._clock_offset: float = seconds + microseconds / 1e6 - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def mark_changed(self, shard: int) -> None:
        """Have the next `lease` ask a shard, because this worker has changed it."""
        for ask_at in self._ask_at.values():
            ask_at[shard] = min(ask_at[shard], time.monotonic())

    def lease(self, limit: int, ttl: float, background: bool) -> Grant:
        leases: list[Lease] = []
        states: dict[str, State] = {}
        for shard, hosts in self._shares(limit, background).items():
            if len(leases) >= max(limit, 1):
                break
            room = limit - len(leases)
            [reply] = self._ask([shard], background, limit=room, hosts=hosts, ttl=ttl)
            leases += (Lease(*row[:5], *map(float, row[5:])) for row in reply["leases"])
            for host, flat in dict(reply["states"]).items():
                states[host] = dict(pairs(flat))
        next_in = max(min(self._ask_at[background].values()) - time.monotonic(), 0.0)
        return Grant(leases, states, next_in)

    def _shares(self, limit: int, background: bool) -> dict[int, int]:
        """Return how many of the best hosts each shard has, starting with the best shard.

        With a limit of 0 the shards are still asked, since that is what ends stale leases.
        """
        now = time.monotonic()
        due = [shard for shard, at in self._ask_at[background].items() if at <= now]
        if len(due) < 2:
            return dict.fromkeys(due, limit)
        offers = [
            (float(priority), place, shard)
            for shard, reply in zip(due, self._ask(due, background, offers=limit), strict=True)
            for place, priority in pairs(reply["offers"])
        ]
        return Counter(shard for _, _, shard in sorted(offers)[:limit])

    def _ask(self, shards: list[int], background: bool, **wanted: float) -> list[Any]:
        asked = {"limit": 0, "hosts": 0, "offers": 0, **wanted, "background": background}
        asked_by = {"worker": self._worker, "operation": secrets.token_hex(6)}
        texts = self._shards.run_all("lease", [(shard, asked | asked_by) for shard in shards])
        replies, now = list(map(json.loads, texts)), time.monotonic()
        for shard, reply in zip(shards, replies, strict=True):
            self._clock_offset = reply["now"] - now
            self._ask_at[background][shard] = now + min(reply.get("next_in", math.inf), self._poll)
        return replies


def pairs(flat: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pair up a flat list from Lua, which encodes an empty list as an empty object."""
    members = iter(flat)
    return zip(members, members, strict=True)
