"""The limits that the hosts at one IP address share: requests in flight, a rate and Retry-After."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.fetch.messages import NotNowError

_COME_BACK_IN = 0.5
_LONGEST_SLEEP = 1.0  # A request that would wait for longer gives up its download slot.
_ADDRESSES_REMEMBERED = 50_000


class Share(NamedTuple):
    """What a host may take of its address."""

    places: int = 8
    interval: float = 0.0  # The requests to the address begin at least this far apart.


class AddressLimit:
    """The places at each address. A semaphore would not do, since each host has its own cap."""

    def __init__(self) -> None:
        self._in_flight: dict[str, int] = {}
        self._waiting: dict[str, list[asyncio.Event]] = {}
        self._next_start: Recent[str, float] = Recent(_ADDRESSES_REMEMBERED)
        self._closed: Recent[str, tuple[float, str]] = Recent(_ADDRESSES_REMEMBERED)

    def close(self, address: str, host: str, seconds: float) -> None:
        """Keep other hosts from an address for a time. The frontier has this one wait."""
        if seconds:
            until = time.monotonic() + seconds, host
            self._closed[address] = max(self._closed.get(address, until), until)

    @asynccontextmanager
    async def place_at(self, address: str, host: str, share: Share) -> AsyncIterator[None]:
        """Hold one of the places at an address.

        As many more requests may wait for a place. Any others get NotNowError, so that they free
        their download slots.
        """
        await self._keep_rate(address, share.interval)
        while (taken := self._in_flight.get(address, 0)) >= share.places:
            if len(waiting := self._waiting.setdefault(address, [])) >= share.places:
                raise NotNowError(f"{address} is busy with other hosts", _COME_BACK_IN)
            waiting.append(freed := asyncio.Event())
            await freed.wait()
        until, closer = self._closed.get(address, (0.0, host))
        if closer != host and (wait := until - time.monotonic()) > 0:
            raise NotNowError(f"{closer}, at the same address, has asked for a wait", wait)
        self._in_flight[address] = taken + 1
        try:
            yield
        finally:
            if left := self._in_flight.pop(address) - 1:
                self._in_flight[address] = left
            for freed in self._waiting.pop(address, []):
                freed.set()

    async def _keep_rate(self, address: str, interval: float) -> None:
        if not interval:
            return
        now = time.monotonic()
        start = max(self._next_start.get(address, now), now)
        if start - now > _LONGEST_SLEEP:
            wait = (start - now) * random.uniform(0.5, 1.5)  # They must not all return together.
            raise NotNowError(f"{address} is busy with other hosts", wait)
        self._next_start[address] = start + interval
        if start > now:
            await asyncio.sleep(start - now)
