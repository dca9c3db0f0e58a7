"""How a long reading of a job tells of its progress."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int | None], None]  # what is being done, how much, and of how many


def unseen(doing: str, done: int, total: int | None) -> None:
    """For a caller that shows nothing."""


def tracked(values: Iterable[T], progress: Progress, doing: str, total: int) -> Iterator[T]:
    for done, value in enumerate(values):
        progress(doing, done, total)
        yield value


def rounds(progress: Progress, doing: str) -> Callable[[], None]:
    numbers = count(1)
    return lambda: progress(doing, next(numbers), None)
