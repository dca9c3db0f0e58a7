"""Fetches that a page is waiting for: in the browser, or in a pipeline.

Each borrows a turn at its host and then goes the way of any lease, so it meets robots.txt, the
pacing and the address guard, and is archived. No other worker can be handed it.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.contract import Fate, Lease, Settlement
from webcrawl.policy.entry import Entry
from webcrawl.urls.resolve import origin_of

logger = logging.getLogger(__name__)

_MOST_KEPT = 2000
_MOST_BYTES_KEPT = 64 * 1024**2
_WHILE_PAUSED = 0.5
_NOT_SHARED = {"no-store", "private"}
_VARIES_BY_PAGE = {"referer", "cookie", "*"}


class Answer(NamedTuple):
    """The result of a subresource fetch."""

    exchange: Exchange | None = None
    failure: str | None = None
    is_abandoned: bool = False
    refusal: Reason | None = None  # A rule or a limit of the crawl's has kept it from the page.


_ABANDONED = Answer(failure="the crawl has halted", is_abandoned=True)


@dataclass(eq=False)
class _Fetch:
    answer: asyncio.Future[Answer]
    payload: str | None = None  # This is that of its present try.
    begun_at: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        is_done = self.answer.done() and not self.answer.cancelled()
        return len(found.body) if is_done and (found := self.answer.result().exchange) else 0


class Subresources:
    def __init__(self, lifetime: float) -> None:
        """An answer serves other pages too for `lifetime` seconds."""
        self.on_waiting: Callable[[], None] = lambda: None
        self.is_over = False  # The crawl is closing, or a budget is spent.
        self.has_failed_a_loan = False  # So the pages that are under way may lack their files.
        self.lifetime = lifetime
        self._waiting: dict[str, str] = {}  # It maps each payload to its host.
        self._whole: dict[str, Entry] = {}  # by salt
        self._ends: dict[str, asyncio.Future[tuple[Settlement, Answer]]] = {}
        self._fetches: Recent[str, _Fetch] = Recent(_MOST_KEPT)

    async def fetch(self, entry: Entry, *, is_data: bool) -> Answer:
        key = _cache_key(entry)
        if is_new := not self.has_answered(entry):
            self._fetches[key] = fetch = _Fetch(asyncio.Future())
            fetch.answer = asyncio.create_task(self._run(entry, fetch))
        self._fetches.move_to_end(key)
        answer = await asyncio.shield(self._fetches[key].answer)
        if not _serves_others(answer, is_data=is_data):
            self.forget(entry)
        if is_new:
            self._trim()
        return answer

    async def lend(self, entry: Entry) -> Answer:
        """Fetch an entry that shares its answer with no other. It outlasts a pause."""
        while not self.is_over:
            if not (answer := await self._run(entry, _Fetch(asyncio.Future()))).is_abandoned:
                return answer
            await asyncio.sleep(_WHILE_PAUSED)
        if not self.has_failed_a_loan:
            logger.warning(
                "The crawl stops before all files are fetched. A resume repeats the pages that are "
                "under way, except for POSTs, so a feed may have their items twice, and first "
                "without some files. `webcrawl export --items` has each once."
            )
        self.has_failed_a_loan = True
        return _ABANDONED

    def keep(self, entry: Entry, exchange: Exchange) -> None:
        """Keep an asset that was fetched from the queue, in case a page asks for it."""
        if exchange.head.status == 200 and not (exchange.cut_by or self.has_answered(entry)):
            self._fetches[_cache_key(entry)] = fetch = _Fetch(asyncio.Future())
            fetch.answer.set_result(Answer(exchange))
            self._trim()

    def forget(self, entry: Entry) -> None:
        if (fetch := self._fetches.get(key := _cache_key(entry))) and fetch.answer.done():
            del self._fetches[key]

    def has_answered(self, entry: Entry) -> bool:
        """Return whether an answer for the entry is at hand or on its way."""
        if (fetch := self._fetches.get(_cache_key(entry))) is None:
            return False
        return not fetch.answer.done() or time.monotonic() - fetch.begun_at < self.lifetime

    def has_fetched(self, entry: Entry) -> bool:
        return self.has_answered(entry) and self._fetches[_cache_key(entry)].size > 0

    def is_queued(self, entry: Entry) -> bool:
        """Return whether a fetch waits for its turn, and not for its server."""
        fetch = self._fetches.get(_cache_key(entry))
        if fetch is None or fetch.answer.done():
            return False
        return fetch.payload in self._waiting or fetch.payload not in self._ends

    def wanted(self) -> list[tuple[str, str]]:
        """Return each host that is waited for, with its oldest payload."""
        return list({host: payload for payload, host in reversed(self._waiting.items())}.items())

    def record_granted(self, leases: Iterable[Lease]) -> None:
        for lease in leases if self._waiting else ():
            self._waiting.pop(lease.payload, None)

    def completed(self, leased: Entry) -> Entry:
        """Give an entry back its request, which may hold tokens and so never goes to the store."""
        whole = self._whole.get(leased.salt) if self._whole else None
        return replace(leased, key=whole.key, request=whole.request) if whole else leased

    def awaits(self, lease: Lease) -> bool:
        return lease.payload in self._ends

    def end(self, lease: Lease, settlement: Settlement, answer: Answer) -> Settlement:
        """Pass the answer on, and return a settlement that leaves nothing in the frontier."""
        self._ends.pop(lease.payload).set_result((settlement, answer))
        return Settlement(lease.token, lease.host, size=settlement.size)

    def abandon(self, *, for_good: bool = False) -> None:
        """End the fetches that have not begun, because no page waits or the crawl has halted."""
        self.is_over |= for_good
        for payload in self._waiting:
            self._ends.pop(payload).set_result((Settlement("", ""), _ABANDONED))
        self._waiting.clear()

    def fail_at(self, holds: Mapping[str, str]) -> None:
        """End the fetches that wait for hosts which are set aside, each for its reason."""
        for payload, host in list(self._waiting.items()) if holds else ():
            if host in holds:
                del self._waiting[payload]
                answer = Answer(failure=f"{host} is set aside ({holds[host]})")
                self._ends.pop(payload).set_result((Settlement("", ""), answer))

    async def _run(self, entry: Entry, fetch: _Fetch) -> Answer:
        salt = entry.salt or secrets.token_hex(4)
        entry = self._whole[salt] = replace(entry, salt=salt)
        try:
            while not self.is_over:
                payload = fetch.payload = replace(entry, request=None).encode()
                self._waiting[payload] = entry.host
                self._ends[payload] = asyncio.get_running_loop().create_future()
                self.on_waiting()
                settlement, answer = await self._ends[payload]
                if settlement.fate not in (Fate.RETURN, Fate.DEFER):
                    return answer
                entry = Entry.decode(settlement.payload) if settlement.payload else entry
                await asyncio.sleep(settlement.wait)
            return _ABANDONED
        finally:
            del self._whole[salt]

    def _trim(self) -> None:
        size = 0
        for key, fetch in reversed(list(self._fetches.items())):
            if (own := fetch.size) and (size := size + own) > _MOST_BYTES_KEPT:
                del self._fetches[key]


def _serves_others(answer: Answer, *, is_data: bool) -> bool:
    if answer.exchange is None:
        return not answer.failure
    head = answer.exchange.head
    is_private = _NOT_SHARED & {*head.tokens("cache-control")} or _VARIES_BY_PAGE & {
        *head.tokens("vary")
    }
    # A refusal or a redirect may be for want of a login, which the next page has.
    return not (head.status in (401, 403, 429) or (is_data and (is_private or head.location)))


def _cache_key(entry: Entry) -> str:
    """Return the key of an answer, which a script's own headers may change."""
    fields = [
        (name, value)
        for name, (value,) in (entry.request or {}).get("headers", {}).items()
        if name != "referer" and "*/*" not in value and value != origin_of(entry.url)
    ]
    return f"{entry.url} {entry.key} {sorted(fields)}"
