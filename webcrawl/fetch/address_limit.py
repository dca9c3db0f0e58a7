"""A cap on the requests in flight to one IP address, whichever hosts they are for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from webcrawl.fetch.messages import NotNowError

_COME_BACK_IN = 0.5


class AddressLimit:
    """The places at each address. A semaphore would not do, since each host has its own cap."""

    def __init__(self) -> None:
        self._in_flight: dict[str, int] = {}
        self._waiting: dict[str, list[asyncio.Event]] = {}

    @asynccontextmanager
    async def place_at(self, address: str, cap: int) -> AsyncIterator[None]:
        """Hold one of the `cap` places at an address.

        Up to `cap` more requests may wait for a place. Any others get NotNowError, so that they
        free their download slots.
        """
        while (taken := self._in_flight.get(address, 0)) >= cap:
            if len(waiting := self._waiting.setdefault(address, [])) >= cap:
                raise NotNowError(f"{address} is busy with other hosts", _COME_BACK_IN)
            waiting.append(freed := asyncio.Event())
            await freed.wait()
        self._in_flight[address] = taken + 1
        try:
            yield
        finally:
            if left := self._in_flight.pop(address) - 1:
                self._in_flight[address] = left
            for freed in self._waiting.pop(address, []):
                freed.set()
