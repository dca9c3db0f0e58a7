"""The revisit schedule, where entries that are done wait until they are due again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol


class Scheduled(NamedTuple):
    id: int
    host: str
    due: float
    payload: str


class Schedule(Protocol):
    """The schedule holds one entry for each id. A lease that is settled there replaces it."""

    def requeue_due(self, until: float, limit: int) -> int:
        """Queue the entries that are due by `until` as background fetches, and count them.

        Each shard, if there are shards, gives its earliest entries, and at most `limit`.
        """

    def find(self, wanted: Sequence[tuple[int, str]]) -> list[Scheduled]:
        """Return the scheduled entries that have these ids and hosts."""

    def amend(self, changes: Sequence[tuple[Scheduled, str]]) -> None:
        """Store each entry if its id still has the payload given with it ("" means none)."""

    def batches(self) -> Iterator[list[Scheduled]]:
        """Yield batches that hold at least once each entry that stays scheduled throughout."""

    def next_due(self) -> float | None: ...
