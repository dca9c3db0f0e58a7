"""The part of a job that an export takes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from webcrawl.core.errors import UserError, suggestion
from webcrawl.policy.admission import type_wanted
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.urls.resolve import host_of


@dataclass(frozen=True)
class Filters:
    """The filters that a row must all pass. It passes a list if it matches any of its values."""

    hosts: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    pattern: str | None = None
    languages: tuple[str, ...] = ()
    min_length: int = 0
    max_length: int | None = None
    min_relevance: float | None = None

    def admit(self, row: Row) -> bool:
        row = row.get("was", row)  # A page that is gone is judged as it was.
        host, relevance = f".{host_of(row['url'])}", row.get("relevance")
        length = len(row.get("text") or "")
        return (
            (not self.hosts or host.endswith(tuple(f".{name}" for name in self.hosts)))
            and type_wanted(self.types, row.get("content_type"))
            and (not self.pattern or re.search(self.pattern, row["url"]) is not None)
            and (not self.languages or row.get("language") in self.languages)
            and length >= self.min_length
            and (self.max_length is None or length <= self.max_length)
            and (self.min_relevance is None or (relevance or 0) >= self.min_relevance)
        )


@dataclass
class Selection:
    """What a format's writer is given. With `at`, the job is exported as it was at that time."""

    job: Job
    catalogue: Catalogue
    states: Iterator[Row]  # These states of URLs have not been filtered yet.
    filters: Filters
    at: str | None = None
    fields: tuple[str, ...] = ()  # The user has chosen these columns.
    has_changes: bool = False  # Each state has a `change`.
    update: bool = False
    chunk_size: int = 2000
    skipped: int = 0  # The format could not hold this many URLs.
    remarks: list[str] = field(default_factory=list)  # A writer leaves these for the user.

    def columns(self, usual: Sequence[str], optional: Sequence[str] = ()) -> tuple[str, ...]:
        """Return the columns to write. Changes always say what kind they are."""
        change = ("change",) if self.has_changes else ()
        for name in self.fields:
            if name not in (known := (*usual, *optional, *change)):
                raise UserError(f"There is no field called {name!r}. {suggestion(name, known)}")
        return tuple(dict.fromkeys((*(self.fields or usual), *change)))

    def rows(self) -> Iterator[Row]:
        return self.states if self.filters == Filters() else filter(self.filters.admit, self.states)

    def rows_with(self, fits: Callable[[Row], object]) -> Iterator[Row]:
        """Yield the rows that fit a format, and count the others as skipped."""
        for row in self.rows():
            if fits(row):
                yield row
            else:
                self.skipped += 1
