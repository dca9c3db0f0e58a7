"""A page's own time, which leaves out its waits for a host's turn and for a busy processor."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

_TICK = 0.1
_LEAST_SHARE = 0.1  # With this, a page that hangs still ends on a machine that is always busy.


@asynccontextmanager
async def page_time(
    seconds: float, is_waiting: Callable[[], bool] = lambda: False
) -> AsyncIterator[None]:
    """Raise TimeoutError once the block has run for so long while the page was not waiting."""

    async def count() -> None:
        left = seconds
        while left > 0:
            before = time.monotonic()
            await asyncio.sleep(_TICK)
            passed = min(time.monotonic() - before, 2 * _TICK)  # The process may have been stopped.
            left -= 0 if is_waiting() else passed * _share_of_a_core()
        deadline.reschedule(0)

    async with asyncio.timeout(None) as deadline:
        counting = asyncio.create_task(count())
        try:
            yield
        finally:
            counting.cancel()


def _share_of_a_core() -> float:
    """Return how much of a core each thread gets that wants one."""
    wanting, cores = os.getloadavg()[0], os.cpu_count() or 1
    with suppress(OSError):  # Linux tells how many want one at this moment, ourselves among them.
        wanting = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0]) - 1
        cores = len(os.sched_getaffinity(0))
    return max(cores / max(wanting, cores), _LEAST_SHARE)
