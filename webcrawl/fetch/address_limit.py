"""A cap on the requests in flight to one IP address, whichever hosts they are for."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from webcrawl.fetch.messages import NotNowError

_COME_BACK_IN = 0.5


@dataclass
class _Address:
    in_flight: int = 0
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)


class AddressLimit:
    def __init__(self) -> None:
        self._addresses: dict[str, _Address] = {}

    @asynccontextmanager
    async def place_at(self, name: str, cap: int) -> AsyncIterator[None]:
        """Hold one of the `cap` places at an address.

        Up to `cap` more requests may wait for a place. Any others get NotNowError, so that they
        free their download slots.
        """
        while (address := self._addresses.setdefault(name, _Address())).in_flight >= cap:
            if len(address.waiting) >= cap:
                raise NotNowError(f"{name} is busy with other hosts", _COME_BACK_IN)
            address.waiting.append(asyncio.get_running_loop().create_future())
            await address.waiting[-1]
        address.in_flight += 1
        try:
            yield
        finally:
            address.in_flight -= 1
            while address.waiting:
                if not (waiter := address.waiting.popleft()).done():
                    waiter.set_result(None)
            if not address.in_flight:
                del self._addresses[name]
