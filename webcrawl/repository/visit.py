"""What a crawl hands to its repository."""

import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from webcrawl.core.outcomes import Change, Outcome, Reason
from webcrawl.core.times import iso_time
from webcrawl.documents.model import Link, Listing
from webcrawl.fetch.messages import Exchange
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History

# These are details by which visits are found, so their wording is part of the format.
WANTS_LOGIN = "the site asks for a login here"
NEEDS_SCRIPTS = "the page is empty until scripts build it"
SOFT_404 = "the page says that it does not exist"


@dataclass(frozen=True)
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
    screenshot: bytes | None = None  # This PNG file goes into the archive after the exchange.
    markdown: str | None = None
    links: tuple[Link, ...] = ()
    listings: tuple[Listing, ...] | None = None
    offers: tuple[Entry, ...] = ()  # These are a redirect's target, or sitemaps that it names.
    supersedes: str | None = None  # It replaces the original that has this key.
    duplicate_of: str | None = None
    similarity: float | None = None
    relevance: float | None = None
    on_topic: bool | None = None
    suspect: str | None = None  # This names the kinds of spam found, if the crawl looks for them.
    nofollow: bool = False  # The page said nofollow, and that was obeyed.
    original: Original | None = None  # This is the page's record for the duplicate index.
    fields: dict[str, Any] | None = None  # The user's spider extracted these.
    metadata: dict[str, Any] | None = None  # These export fields have no attribute here.
    exchange: Exchange | None = None  # This goes into the archive, if it may be kept.
    run: int = 1
    change: Change | None = None  # This is None if the visit does not show whether it changed.
    history: History | None = None  # This is remembered for the next visit, which comes at `due`.
    due: float | None = None

    @property
    def is_decisive(self) -> bool:
        """Return whether the visit shows what the page is like, so that it outranks others."""
        return self.change is not None or self.outcome is Outcome.NOINDEX

    def in_full(self) -> Self:
        """Return the visit of a duplicate as that of a page that is stored in its own right."""
        return replace(
            self, outcome=Outcome.STORED, reason=None, duplicate_of=None, similarity=None
        )


class Refusal(NamedTuple):
    """A URL that was not fetched."""

    entry: Entry
    reason: Reason
    detail: str | None = None
    outcome: Outcome = Outcome.REFUSED


class Yield(NamedTuple):
    """The items of one request. Of several tries, the one with the highest standing counts."""

    entry: int
    items: str  # This is a JSON array.
    standing: str

    @classmethod
    def of(cls, entry: int, items: list[str], worked: bool) -> Self:
        return cls(entry, f"[{','.join(items)}]", f"{worked:d} {iso_time(time.time())}")
