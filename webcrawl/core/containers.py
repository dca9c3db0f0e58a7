"""A mapping of bounded size, and a way to take values in batches."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    """A mapping that holds only the `limit` keys that were set most recently."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._limit:
            self.popitem(last=False)


def batches(values: Iterable[V], size: int = 5000) -> Iterator[list[V]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch
