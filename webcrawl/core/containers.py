"""A mapping of bounded size, values in batches, and quick copies of frozen values."""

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
        OrderedDict.__setitem__(self, key, value)
        self.move_to_end(key)
        if len(self) > self._limit:
            self.popitem(last=False)


def batches(values: Iterable[V], size: int = 5000) -> Iterator[list[V]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def with_changes(value: V, /, **changes: object) -> V:
    """Do what `dataclasses.replace` does, without the cost of running `__init__`.

    The dataclass must have no slots, no `__post_init__` and no cached property.
    """
    fields = vars(value) | changes
    assert len(fields) == len(vars(value)), "only a field can be changed"
    copy = object.__new__(type(value))
    vars(copy).update(fields)
    return copy
