"""What happened to one URL, and why."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from webcrawl.core.outcomes import Reason, Role
from webcrawl.frontier.contract import Store
from webcrawl.frontier.revisits import for_revisit, history_of
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.log import entry_in
from webcrawl.results.exports.rows import queued_row, reason_to_wait
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, origin_of

_SEEDS_EXPLAINED = 5


@dataclass
class Story:
    key: str
    state: Row | None  # None if the crawl has never come across the URL
    visits: list[Row] = field(default_factory=list)
    checks: list[Row] = field(default_factory=list)  # its visits as an outside link
    duplicates: list[str] = field(default_factory=list)
    listings: list[Row] = field(default_factory=list)
    trouble: str | None = None  # at its origin, if it is still queued
    history: History | None = None  # if it is revisited
    due: float | None = None  # unless its revisit is queued

    @property
    def cause(self) -> str:
        """The outcome and its reason, in a line."""
        if self.state is None and self.visits:
            return "confirmed: another worker holds the version that was found unchanged"
        if self.state is None and self.checks:
            return "checked: an outside link redirects to it"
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


def explain(
    url: str,
    catalogue: Catalogue,
    store: Store | None,
    most: int = -1,  # visits, and duplicates
    most_queued: int | None = None,
) -> Story:
    """A queue has no index by URL, so a caller in a hurry limits how much of one is read."""
    key = canonical_key(url)
    story = Story(
        key,
        catalogue.state(key),
        catalogue.visits(key, most),
        listings=catalogue.listings(key),
    )
    story.checks = [visit for visit in story.visits if visit["role"] == Role.CHECK]
    is_asset = bool(story.state and story.state["role"] == Role.ASSET)
    others = (Role.CHECK, Role.PAGE if is_asset else Role.ASSET)
    story.visits = [visit for visit in story.visits if visit["role"] not in others]
    if story.visits:
        story.duplicates = catalogue.duplicates_of(story.visits[-1]["url"], most)
        _add_outlook(story, store)
    elif store:
        host = host_of(key)
        for entry in map(Entry.decode, islice(store.pending(host), most_queued)):
            if entry.key == key:
                story.state = queued_row(entry, reason_to_wait(host, catalogue, store))
                outage = store.host_state(host).get(f"outage {origin_of(key)}")
                story.trouble = json.loads(outage)[-1] if outage else None
                break
    return story


def _add_outlook(story: Story, store: Store | None) -> None:
    """The shelf knows best, since another worker may have been there, or the policy changed."""
    host, last = host_of(story.key), story.visits[-1]
    if last["past"] is None:
        return
    story.history, story.due = History.of(json.loads(last["past"])), None if store else last["due"]
    for place in (
        store.schedule.find([(for_revisit(entry_in(last), story.history).id, host)])
        if store
        else ()
    ):
        story.history, story.due = history_of(Entry.decode(place.payload)), place.due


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
