"""Long work on the store, done a little at a time between the crawl's own steps."""

import time
from collections.abc import Iterator

_STINT = 0.05
_STINT_IF_IDLE = 1.0


class Stints:
    """An outage ends the work. So it must come up again by itself, until it is noted as done."""

    def __init__(self) -> None:
        self.work: Iterator[None] | None = None  # it yields after each batch

    def carry_on(self, *, idle: bool) -> bool:
        """Returns whether there was any."""
        if self.work is None:
            return False
        until = time.monotonic() + (_STINT_IF_IDLE if idle else _STINT)
        if not any(time.monotonic() > until for _ in self.work):
            self.work = None
        return True
