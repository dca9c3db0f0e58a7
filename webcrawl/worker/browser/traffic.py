"""Which of a page's requests are under way."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

_DELIVERY = 1.0  # The browser reports no end for some requests, so it is given this long.
_POLL = 0.05


class Traffic:
    def __init__(self) -> None:
        self.count = 0  # This goes up whenever a request begins.
        self._open: dict[str, float] = {}  # It maps a request's id to the time when it is over.
        self._changed = asyncio.Event()

    def begin(self, id_: str) -> None:
        """Note a request as soon as the page makes it, which is before it can be answered."""
        self.count += 1
        self._open.setdefault(id_, time.monotonic() + _DELIVERY)

    @contextmanager
    def answering(self, id_: str) -> Iterator[None]:
        self.count += 1
        self._open[id_] = math.inf
        try:
            yield
        finally:
            if id_ in self._open:
                self._open[id_] = time.monotonic() + _DELIVERY

    def end(self, id_: str) -> None:
        self._open.pop(id_, None)
        self._changed.set()

    @property
    def is_idle(self) -> bool:
        return max(self._open.values(), default=0) < time.monotonic()

    async def idle(self) -> None:
        while not self.is_idle:
            self._changed.clear()
            timer = asyncio.get_running_loop().call_later(_POLL, self._changed.set)
            await self._changed.wait()
            timer.cancel()
