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
    """A shard is asked when it said that it would have leases, when we have changed it, and
    every `poll` seconds for what other workers have done."""

    def __init__(self, shards: Shards, worker: str, poll: float) -> None:
        self._shards = shards
        self._worker = worker
        self._poll = poll
        # For chores alone, and for anything.
        self._ask_at = {
            background: dict.fromkeys(shards, -math.inf) for background in (True, False)
        }
        with shards.errors():
            seconds, microseconds = shards.client.time()
        self._clock_offset: float = seconds + microseconds / 1e6 - time.monotonic()

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def mark_changed(self, shard: int) -> None:
        """We have changed it."""
        for ask_at in self._ask_at.values():
            ask_at[shard] = min(ask_at[shard], time.monotonic())

    def lease(self, limit: int, ttl: float, background: bool) -> Grant:
        leases: list[Lease] = []
        states: dict[str, State] = {}
        for shard, hosts in self._shares(limit, background).items():
            if len(leases) >= max(limit, 1):
                break
            [reply] = self._ask(
                [shard], background, limit=limit - len(leases), hosts=hosts, ttl=ttl
            )
            leases += (Lease(*row[:5], *map(float, row[5:])) for row in reply["leases"])
            for host, flat in dict(reply["states"]).items():
                states[host] = dict(_pairs(flat))
        next_in = max(min(self._ask_at[background].values()) - time.monotonic(), 0.0)
        return Grant(leases, states, next_in)

    def lease_unqueued(self, wanted: Sequence[tuple[str, str]], ttl: float) -> Grant:
        calls = [
            (
                self._shards.of_host(host),
                (host, payload, f"{self._worker}.{secrets.token_hex(6)}", ttl),
            )
            for host, payload in wanted
        ]
        rows = [
            row for _, granted in self._shards.run_each("lease_unqueued", calls) for row in granted
        ]
        leases = [Lease(token, host, payload, 0, 0) for token, host, payload, _ in rows]
        return Grant(leases, {host: dict(_pairs(states)) for _, host, _, states in rows}, None)

    def _shares(self, limit: int, background: bool) -> dict[int, int]:
        """How many of the best hosts each shard has, the shard with the very best first.

        With a limit of 0 the shards are still asked, since that is what ends stale leases.
        """
        now = time.monotonic()
        due = [shard for shard, at in self._ask_at[background].items() if at <= now]
        if len(due) < 2:
            return dict.fromkeys(due, limit)
        offers = [
            (float(priority), place, shard)
            for shard, reply in zip(due, self._ask(due, background, offers=limit), strict=True)
            for place, priority in _pairs(reply["offers"])
        ]
        return Counter(shard for _, _, shard in sorted(offers)[:limit])

    def _ask(self, shards: list[int], background: bool, **wanted: float) -> list[Any]:
        asked = {
            "worker": self._worker,
            "operation": secrets.token_hex(6),
            "background": background,
        }
        calls = [
            (shard, {"limit": 0, "hosts": 0, "offers": 0, **asked, **wanted}) for shard in shards
        ]
        replies, now = list(map(json.loads, self._shards.run_all("lease", calls))), time.monotonic()
        for shard, reply in zip(shards, replies, strict=True):
            self._clock_offset = reply["now"] - now
            self._ask_at[background][shard] = now + min(reply.get("next_in", math.inf), self._poll)
        return replies


def _pairs(flat: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Lua gives an empty list as an empty object."""
    members = iter(flat)
    return zip(members, members, strict=True)
