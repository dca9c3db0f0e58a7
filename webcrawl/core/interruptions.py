"""Ending blocks of asynchronous work from outside."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class Interruptible:
    """Blocks that all raise an error once `interrupt` is called, even those that begin later."""

    def __init__(self, error: Callable[[], Exception]) -> None:
        self.is_interrupted = False
        self._error = error
        self._blocks: set[asyncio.Timeout] = set()

    def __len__(self) -> int:
        return len(self._blocks)

    @asynccontextmanager
    async def block(self) -> AsyncIterator[None]:
        limit = asyncio.timeout(0 if self.is_interrupted else None)
        try:
            async with limit:
                self._blocks.add(limit)
                yield
        except TimeoutError:
            if limit.expired():
                raise self._error() from None
            raise
        finally:
            self._blocks.discard(limit)

    def interrupt(self) -> None:
        self.is_interrupted = True
        for limit in self._blocks:
            if not limit.expired():
                limit.reschedule(0)
