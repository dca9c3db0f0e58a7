"""What a crawl hands to its repository."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from webcrawl.core.outcomes import Change, Outcome, Reason
from webcrawl.core.times import iso_time
from webcrawl.documents.model import Link, Listing
from webcrawl.fetch.messages import Exchange
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History


@dataclass(frozen=True, slots=True)
class Visit:
    entry: Entry
    time: float
    outcome: Outcome
    reason: Reason | None = None
    detail: str | None = None
    status: int | None = None
    content_type: str | None = None
    location: str | None = None
    canonical: str | None = None
    title: str | None = None
    text: str | None = None
    language: str | None = None
    markup: str | None = None
    links: tuple[Link, ...] = ()
    listings: tuple[Listing, ...] | None = None
    offers: tuple[Entry, ...] = ()  # what else it leads to: a redirect's target, or sitemaps
    supersedes: str | None = None  # the key of the original whose place it takes
    duplicate_of: str | None = None
    similarity: float | None = None
    relevance: float | None = None
    on_topic: bool | None = None
    suspect: str | None = None  # the kinds of spam that it shows, if the crawl looks for them
    nofollow: bool = False  # the page's own directive, if it was obeyed
    original: Original | None = None  # as it is, or would be, filed in the duplicate index
    fields: dict[str, Any] | None = None  # what the user's spider extracted
    metadata: dict[str, Any] | None = None  # the export fields that have no attribute here
    exchange: Exchange | None = None  # for the archive, if it may be kept
    run: int = 1
    change: Change | None = None  # None if it does not tell
    history: History | None = None  # what is remembered for the next visit, and when that is due
    due: float | None = None

    @property
    def is_decisive(self) -> bool:
        """Whether it tells what the page is like. No other visit takes such a one's place."""
        return self.change is not None or self.outcome is Outcome.NOINDEX


class Refusal(NamedTuple):
    """A URL that was not fetched."""

    entry: Entry
    reason: Reason
    detail: str | None = None
    outcome: Outcome = Outcome.REFUSED


class Yield(NamedTuple):
    """The items of one request. Of several tries, the highest standing counts."""

    entry: int
    items: str  # a JSON array
    standing: str

    @classmethod
    def of(cls, entry: int, items: list[str], worked: bool) -> Self:
        return cls(entry, f"[{','.join(items)}]", f"{worked:d} {iso_time(time.time())}")
