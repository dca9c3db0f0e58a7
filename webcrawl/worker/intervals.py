"""Long work on the store, done a little at a time between the crawl's own steps."""

import time
from collections.abc import Iterator

_INTERVAL = 0.05
_INTERVAL_IF_IDLE = 1.0


class RunIntervals:
    """The runner of one piece of long work.

    An outage ends the work. Its owner must therefore start it again until the store shows that it
    is done.
    """

    def __init__(self) -> None:
        self.work: Iterator[None] | None = None  # The work yields after each batch.

    def advance(self, *, idle: bool) -> bool:
        """Do the work for one interval, and return whether there was any."""
        if self.work is None:
            return False
        until = time.monotonic() + (_INTERVAL_IF_IDLE if idle else _INTERVAL)
        if not any(time.monotonic() > until for _ in self.work):
            self.work = None
        return True
