"""Large bodies: each is written to the disk as it arrives, and waits there for room in memory."""

import asyncio
from collections import deque
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

LARGE = 256 * 1024


class Spool:
    """A body that is arriving. Its file has no name, so a kill leaves nothing behind."""

    def __init__(self, folder: Path | None) -> None:
        self.size = 0
        self._folder = folder
        self._pieces: list[bytes] = []
        self._file: IO[bytes] | None = None

    def write(self, piece: bytes) -> None:
        self.size += len(piece)
        self._pieces.append(piece)
        if self.size > LARGE:
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.writelines(self._pieces)
            self._pieces.clear()

    def read(self) -> bytes:
        if self._file is None:
            return b"".join(self._pieces)
        self._file.seek(0)
        return self._file.read()

    def close(self) -> None:
        if self._file:
            self._file.close()


class MemoryBudget:
    """A bound on the bytes of large bodies in memory. A body over the bound gets in alone."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: dict[str, int] = {}
        self._waiting: deque[asyncio.Event] = deque()  # The first is served first.

    async def acquire(self, holder: str, size: int) -> None:
        if size <= LARGE:
            return
        self._waiting.append(turn := asyncio.Event())
        try:
            while self._waiting[0] is not turn or not self._has_room(size):
                await turn.wait()
                turn.clear()
            self._held[holder] = size
        finally:
            self._waiting.remove(turn)
            self._wake_first()

    def release(self, holder: str) -> int:
        """Give back what a holder has, and return how much that was."""
        if size := self._held.pop(holder, 0):
            self._wake_first()
        return size

    def _has_room(self, size: int) -> bool:
        return not self._held or sum(self._held.values()) + size <= self._size

    def _wake_first(self) -> None:
        if self._waiting:
            self._waiting[0].set()
