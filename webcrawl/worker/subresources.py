"""Fetches that a page in the browser is waiting for.

Each borrows a turn at its host and then goes the way of any lease, so it meets robots.txt, the
pacing and the address guard, and is archived. No other worker can be handed it.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.contract import Fate, Lease, Settlement
from webcrawl.policy.entry import Entry
from webcrawl.urls.redirects import redirect_target

_MOST_HOPS = 10
_MOST_KEPT = 500
_MOST_BYTES_KEPT = 64 * 1024**2


class Answer(NamedTuple):
    """The result of a subresource fetch. With no exchange and no failure, the URL was refused."""

    exchange: Exchange | None = None
    failed: bool = False
    is_abandoned: bool = False


class Subresources:
    def __init__(self, admits: Callable[[Entry], bool], lifetime: float) -> None:
        """An answer serves other pages too for `lifetime` seconds."""
        self.on_waiting: Callable[[], None] = lambda: None
        self._admits = admits
        self._lifetime = lifetime
        self._waiting: dict[str, str] = {}  # It maps each payload to its host.
        self._ends: dict[str, asyncio.Future[tuple[Settlement, Answer]]] = {}
        self._answers: Recent[str, tuple[float, asyncio.Task[Answer]]] = Recent(_MOST_KEPT)

    async def fetch(self, entry: Entry) -> Answer:
        key = _cache_key(entry)
        if not self.has_answered(entry):
            self._answers[key] = time.monotonic(), asyncio.create_task(self._follow(entry))
        answer = await asyncio.shield(self._answers[key][1])
        if answer.failed:
            self._answers.pop(key, None)
        self._trim()
        return answer

    def has_answered(self, entry: Entry) -> bool:
        """Return whether an answer for the entry is at hand or on its way."""
        known = self._answers.get(_cache_key(entry))
        return known is not None and time.monotonic() - known[0] < self._lifetime

    def wanted(self) -> list[tuple[str, str]]:
        """Return each host that is waited for, with its oldest payload."""
        return list({host: payload for payload, host in reversed(self._waiting.items())}.items())

    def record_granted(self, leases: Iterable[Lease]) -> None:
        for lease in leases if self._waiting else ():
            self._waiting.pop(lease.payload, None)

    def awaits(self, lease: Lease) -> bool:
        return lease.payload in self._ends

    def end(self, lease: Lease, settlement: Settlement, answer: Answer) -> Settlement:
        """Pass the answer on, and return a settlement that leaves nothing in the frontier."""
        self._ends.pop(lease.payload).set_result((settlement, answer))
        return Settlement(lease.token, lease.host, size=settlement.size)

    def abandon(self) -> None:
        """End the fetches that have not begun, because no page waits or the crawl has halted."""
        for payload in self._waiting:
            self._ends.pop(payload).set_result((Settlement("", ""), Answer(None, True, True)))
        self._waiting.clear()

    async def _follow(self, entry: Entry) -> Answer:
        for _ in range(_MOST_HOPS):
            if not self._admits(entry):
                return Answer()
            answer = await self._run(replace(entry, salt=secrets.token_hex(4)))
            location = answer.exchange.head.location if answer.exchange else None
            if not (target := redirect_target(location, entry.url)):
                return answer
            entry = Entry.of(target, depth=entry.depth, parent=entry.url, role=entry.role)
        return Answer(failed=True)

    async def _run(self, entry: Entry) -> Answer:
        payload = entry.encode()
        while True:
            self._waiting[payload] = entry.host
            self._ends[payload] = asyncio.get_running_loop().create_future()
            self.on_waiting()
            settlement, answer = await self._ends[payload]
            if settlement.fate not in (Fate.RETURN, Fate.DEFER):
                return answer
            payload = settlement.payload or payload
            await asyncio.sleep(settlement.wait)

    def _trim(self) -> None:
        size = 0
        for key, (_, task) in reversed(list(self._answers.items())):
            exchange = task.result().exchange if task.done() and not task.cancelled() else None
            if exchange and (size := size + len(exchange.body)) > _MOST_BYTES_KEPT:
                del self._answers[key]


def _cache_key(entry: Entry) -> str:
    """Return the key of an answer, which a script's own headers may change."""
    headers = (entry.request or {}).get("headers", {})
    return f"{entry.url} {sorted(field for field in headers.items() if field[1] != ['*/*'])}"
