"""Typed access to the state that belongs to a whole crawl, and that all its workers share.

A store keeps this state as sections of named text. The module that owns a piece of it declares a
`Value` or a `Table`, which gives it a type. The names are stored, so changing one needs a
migration. docs/job-format.md lists them.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from webcrawl.frontier.contract import Changes, Store

T = TypeVar("T")

_VALUES = "crawl"  # This section holds every `Value`.


@dataclass(frozen=True)
class Table(Generic[T]):
    """A section that maps names, such as those of workers, to values of one type."""

    section: str
    decode: Callable[[str], T] = json.loads
    encode: Callable[[T], str] = json.dumps

    def read(self, store: Store) -> dict[str, T]:
        return {name: self.decode(text) for name, text in store.crawl_state(self.section).items()}

    def change(self, values: Mapping[str, T | None]) -> Changes:
        """Return the change that sets these values and deletes those that are None."""
        return {self.section: {n: "" if v is None else self.encode(v) for n, v in values.items()}}

    def write(self, store: Store, values: Mapping[str, T | None]) -> None:
        store.set_crawl_state(self.change(values))


@dataclass(frozen=True)
class Value(Generic[T]):
    """One value for the whole crawl."""

    name: str
    default: T
    decode: Callable[[str], T] = json.loads
    encode: Callable[[T], str] = json.dumps

    def read(self, store: Store) -> T:
        text = store.crawl_state(_VALUES).get(self.name)
        return self.decode(text) if text else self.default

    def write(self, store: Store, value: T) -> None:
        store.set_crawl_state({_VALUES: {self.name: self.encode(value)}})


def record(kind: Callable[..., T]) -> Callable[[str], T]:
    """Return the decoder for a named tuple, which is stored as a JSON array."""
    return lambda text: kind(*json.loads(text))
