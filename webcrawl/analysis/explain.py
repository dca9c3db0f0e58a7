"""What happened to one URL, and why."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from webcrawl.analysis.export import queued_row, reason_to_wait
from webcrawl.frontier.contract import Store
from webcrawl.frontier.entry import Entry
from webcrawl.outcomes import Reason
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, origin_of

_SEEDS_EXPLAINED = 5


@dataclass
class Story:
    key: str
    state: Row | None  # None if the crawl has never come across the URL
    visits: list[Row] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)
    listings: list[Row] = field(default_factory=list)
    trouble: str | None = None  # at its origin, if it is still queued

    @property
    def cause(self) -> str:
        """The outcome and its reason, in a line."""
        if self.state is None:
            return "unknown: the crawl has not come across this URL"
        state = self.state
        line = state["outcome"] + (f", HTTP {state['status']}" if state.get("status") else "")
        if state["reason"]:
            line += f" ({state['reason']}: {Reason(state['reason']).meaning})"
        detail = state.get("detail") or self.trouble
        if state.get("status") == 401:
            detail = "it needs a login, which goes in WEBCRAWL_CREDENTIALS"
        return f"{line}: {detail}" if detail and f": {detail})" not in line else line


def explain(url: str, catalogue: Catalogue, store: Store | None) -> Story:
    key = canonical_key(url)
    story = Story(
        key, catalogue.state(key), catalogue.visits(key), listings=catalogue.listings(key)
    )
    if story.visits and story.state:
        story.duplicates = catalogue.duplicates_of(story.state["url"])
    elif store:
        host = host_of(key)
        for entry in map(Entry.decode, store.pending(host)):
            if entry.key == key:
                story.state = queued_row(entry, reason_to_wait(host, catalogue, store))
                outage = store.notes(host).get(f"outage {origin_of(key)}")
                story.trouble = json.loads(outage)[-1] if outage else None
                break
    return story


def why_seeds_gave_nothing(
    seeds: Sequence[str], catalogue: Catalogue, store: Store
) -> Iterator[str]:
    for seed in seeds[:_SEEDS_EXPLAINED]:
        end = catalogue.end_of_redirects(canonical_key(seed))
        url = (end["location"] or end["url"]) if end else seed
        story = explain(url, catalogue, store)
        yield f"  {seed}{'' if url == seed else f' -> {url}'}: {story.cause}"
    if len(seeds) > _SEEDS_EXPLAINED:
        yield f"  and {len(seeds) - _SEEDS_EXPLAINED} more."
