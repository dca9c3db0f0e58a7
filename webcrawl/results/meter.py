"""The progress of a command, on standard error. One that is soon done shows none."""

import re
import sys
import time

PROGRESS_LINE = re.compile(r"[\w ]+: (round \d+|[\d,]+ of [\d,]+)")

_QUIET = 1.0
_REDRAW, _NEW_LINE = 0.1, 3.0  # seconds between updates on a terminal, and elsewhere


class Meter:
    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        self._next_at = time.monotonic() + _QUIET
        self._is_drawn = False

    def __call__(self, doing: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._next_at:
            return
        self._next_at, self._is_drawn = (
            now + (_REDRAW if self._is_live else _NEW_LINE),
            self._is_live,
        )
        line = f"{doing}: " + (f"{done:,} of {max(total, done):,}" if total else f"round {done}")
        print(
            f"\r{line}\033[K" if self._is_live else f"{line}\n", end="", file=sys.stderr, flush=True
        )

    def clear(self) -> None:
        if self._is_drawn:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False
