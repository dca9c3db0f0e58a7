"""The progress of a command, on standard error."""

import sys
import time

# These are the seconds between updates on a terminal, and elsewhere.
_REDRAW, _NEW_LINE = 0.1, 3.0


class Meter:
    """A line of progress, which appears only once the work has taken `delay` seconds."""

    def __init__(self, delay: float = 1.0) -> None:
        self._is_live = sys.stderr.isatty()
        self._next_at = time.monotonic() + delay
        self._is_drawn = False

    def __call__(self, doing: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._next_at:
            return
        self._next_at = now + (_REDRAW if self._is_live else _NEW_LINE)
        self._is_drawn = self._is_live
        line = f"{doing}: " + (f"{done:,} of {max(total, done):,}" if total else f"round {done}")
        print(f"\r{line}\033[K" if self._is_live else f"{line}\n", end="", file=sys.stderr)

    def clear(self) -> None:
        if self._is_drawn:
            print("\r\033[K", end="", file=sys.stderr)
            self._is_drawn = False
