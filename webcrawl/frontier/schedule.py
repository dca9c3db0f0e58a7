"""The shelf, where entries that are done wait until they are due again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol


class Scheduled(NamedTuple):
    id: int
    host: str
    due: float
    payload: str


class Schedule(Protocol):
    """It holds one entry for an id. A lease that is settled there replaces any other."""

    def requeue_due(self, until: float, limit: int) -> int:
        """Queue those that are due by then as the last of chores, and count them.

        Each shard, if there are shards, gives its earliest, and at most `limit`.
        """

    def find(self, wanted: Sequence[tuple[int, str]]) -> list[Scheduled]:
        """By their ids and hosts."""

    def amend(self, changes: Sequence[tuple[Scheduled, str]]) -> None:
        """Shelve each, if what is there still has the payload given with it, or none for ""."""

    def batches(self) -> Iterator[list[Scheduled]]:
        """Whatever stays on the shelf throughout is in at least one."""

    def next_due(self) -> float | None: ...
