"""A thread for blocking I/O, so that the reactor never waits for a store."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from webcrawl.frontier.contract import StoreUnavailableError

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger(__name__)

_RETRY_INTERVAL = 0.5


class StoreExecutor:
    """The executor runs calls one at a time, in order, and repeats each through an outage."""

    def __init__(self, name: str) -> None:
        self.waits_out_outages = True
        self.down_since: float | None = None
        self._thread = ThreadPoolExecutor(1, name)

    async def call(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        future = self._thread.submit(self._retry, lambda: step(*args, **kwargs))
        return await asyncio.wrap_future(future)

    def _retry(self, step: Callable[[], T]) -> T:
        while True:
            if self.down_since is not None and not self.waits_out_outages:
                raise StoreUnavailableError("it had not come back when the crawl stopped")
            try:
                result = step()
            except StoreUnavailableError as error:
                if self.down_since is None:
                    self.down_since = time.monotonic()
                    logger.warning("Redis is not answering (%s). Waiting for it.", error)
                time.sleep(_RETRY_INTERVAL)
                continue
            if self.down_since is not None:
                logger.warning("Redis is back after %.0f s.", time.monotonic() - self.down_since)
                self.down_since = None
            return result

    def close(self) -> None:
        self.waits_out_outages = False
        self._thread.shutdown()


async def until_set(event: asyncio.Event, seconds: float) -> None:
    """Wait for the event, but no longer than `seconds`."""
    if not event.is_set():
        timer = asyncio.get_running_loop().call_later(seconds, event.set)
        await event.wait()
        timer.cancel()
    event.clear()
