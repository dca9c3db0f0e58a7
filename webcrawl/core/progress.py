"""Progress reports from long operations on a job."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int | None], None]  # It takes an activity, a count and a total.


def tracked(values: Iterable[T], progress: Progress, doing: str, total: int) -> Iterator[T]:
    for done, value in enumerate(values):
        progress(doing, done, total)
        yield value


def rounds(progress: Progress, doing: str) -> Callable[[], None]:
    numbers = count(1)
    return lambda: progress(doing, next(numbers), None)
