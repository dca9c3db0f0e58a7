"""What happened to one URL and why, as `webcrawl explain` and the dashboard tell it."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from webcrawl.core.outcomes import FIXED_TRAP_RULES, LEARNT_TRAP_RULES, Reason, Role
from webcrawl.core.terminal import counted, duration, moment
from webcrawl.core.times import DAY
from webcrawl.documents.model import HTML_TYPES
from webcrawl.frontier.contract import Store
from webcrawl.frontier.revisits import for_revisit, history_of
from webcrawl.options.tuning import Tuning
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.policy.revisits.policy import Policy
from webcrawl.policy.revisits.versions import masked
from webcrawl.policy.traps.shapes import Address
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.log import entry_in
from webcrawl.results.commands import Commands
from webcrawl.results.exports.rows import queued_row, reason_to_wait
from webcrawl.urls.canonical import DOUBTFUL_ID, canonical_key
from webcrawl.urls.resolve import host_of, origin_of

_SEEDS_EXPLAINED = 5
_DUPLICATES_SHOWN = 10
_VISITS_SHOWN = 20
_HINTS = ("lastmod", "changefreq", "priority")


class Explanation:
    """What the catalogue and the frontier know about one URL.

    `most` limits the visits and the duplicates that are read. A queue has no index by URL, so a
    caller in a hurry also limits how much of one is read, with `most_queued`.
    """

    def __init__(
        self,
        url: str,
        catalogue: Catalogue,
        store: Store | None,
        most: int = -1,
        most_queued: int | None = None,
    ) -> None:
        self.key = key = catalogue.key_of(url)
        # The URL's doubtful id was taken for a session's, so its state is another URL's.
        self.session_id = (
            found[0] if (found := DOUBTFUL_ID.search(url)) and key == canonical_key(url) else None
        )
        self.state = catalogue.state(key)  # This is None if the crawl has never met the URL.
        self.listings = catalogue.listings(key)
        visits = catalogue.visits(key, most)
        is_asset = self.state and self.state["role"] == Role.ASSET
        others = (Role.CHECK, Role.PAGE if is_asset else Role.ASSET)
        self.checks = [visit for visit in visits if visit["role"] == Role.CHECK]
        self.visits = visits = [visit for visit in visits if visit["role"] not in others]
        self.duplicates = catalogue.duplicates_of(visits[-1]["url"], most) if visits else []
        self.history, self.due = _next_revisit(visits[-1], store) if visits else (None, None)
        if store and not visits:
            self.state = _queued_state(key, catalogue, store, most_queued) or self.state

    @property
    def cause(self) -> str:
        """Return the outcome and its reason, in one line."""
        if (state := self.state) is None:
            if self.visits:
                return "confirmed: another worker holds the version that was found unchanged"
            if self.checks:
                return "checked: an outside link redirects to it"
            return "unknown: the crawl has not come across this URL"
        line = state["outcome"] + (f", HTTP {state['status']}" if state.get("status") else "")
        if state["reason"]:
            line += f" ({state['reason']}: {Reason(state['reason']).meaning})"
        detail = state["detail"]
        if state.get("status") == 401:
            detail = "it needs a login, which goes in WEBCRAWL_CREDENTIALS"
        return f"{line}: {detail}" if detail and f": {detail})" not in line else line

    def details(self, commands: Commands) -> list[tuple[str, object]]:
        """Return the labels and the values that tell a person about the URL."""
        policy = Policy.of(Tuning.from_settings(commands.manifest.in_force))
        return [*_present(self), *_history(self, policy), *_remedy(self, commands)]


def why_seeds_gave_nothing(
    seeds: Sequence[str], catalogue: Catalogue, store: Store
) -> Iterator[str]:
    for seed in seeds[:_SEEDS_EXPLAINED]:
        end = catalogue.end_of_redirects(catalogue.key_of(seed))
        url = (end["location"] or end["url"]) if end else seed
        cause = Explanation(url, catalogue, store).cause
        yield f"  {seed}{'' if url == seed else f' -> {url}'}: {cause}"
    if len(seeds) > _SEEDS_EXPLAINED:
        yield f"  and {len(seeds) - _SEEDS_EXPLAINED} more."


def _queued_state(key: str, catalogue: Catalogue, store: Store, most: int | None) -> Row | None:
    """Return a queued URL's state, whose detail is the last failure at its origin, or None."""
    host = host_of(key)
    for entry in map(Entry.decode, islice(store.pending(host), most)):
        if entry.key == key:
            outage = store.host_state(host).get(f"outage {origin_of(key)}")
            detail = json.loads(outage)[-1] if outage else None
            return queued_row(entry, reason_to_wait(host, catalogue, store)) | {"detail": detail}
    return None


def _next_revisit(last: Row, store: Store | None) -> tuple[History | None, float | None]:
    """Return a URL's history if it is revisited, and its due time unless the revisit is queued.

    The revisit schedule is preferred to the last visit, because another worker may have made a
    later one, or the policy may have changed.
    """
    if last["past"] is None:
        return None, None
    history = History.of(json.loads(last["past"]))
    if store is None:
        return history, last["due"]
    wanted = (for_revisit(entry_in(last), history).id, host_of(last["key"]))
    for scheduled in store.schedule.find([wanted]):
        return history_of(Entry.decode(scheduled.payload)), scheduled.due
    return history, None


def _remedy(found: Explanation, commands: Commands) -> Iterator[tuple[str, object]]:
    state, settings = found.state or {}, commands.manifest.settings
    if state.get("reason") == Reason.VIEW:
        yield "for all views", commands.resume(views="on")
    if state.get("reason") in (*FIXED_TRAP_RULES, *LEARNT_TRAP_RULES, Reason.VIEW):
        pattern = re.sub(r"\d+", r"\\d+", re.escape(Address.of(found.key).path))
        setting = _widened(settings, "WEBCRAWL_NOT_TRAPS", pattern)
    elif state.get("reason") == Reason.ACTION:  # Its pattern matches this URL and no other.
        setting = _widened(settings, "WEBCRAWL_NOT_ACTIONS", f"^{re.escape(state['url'])}$")
    elif state.get("reason") == Reason.PRIVATE_ADDRESS:
        networks = [*settings.get("WEBCRAWL_ALLOW_NETWORKS", ()), state["detail"].split()[-1]]
        setting = "WEBCRAWL_ALLOW_NETWORKS=" + ",".join(networks)
    else:
        return
    yield "to overrule", f"{commands.resume()} -s {shlex.quote(setting)}"


def _widened(settings: Mapping[str, Any], name: str, pattern: str) -> str:
    return f"{name}={before}|{pattern}" if (before := settings.get(name)) else f"{name}={pattern}"


def _present(found: Explanation) -> Iterator[tuple[str, object]]:
    yield "outcome", found.cause
    yield "key", found.key
    for check in found.checks[-1:]:
        answer = f"HTTP {check['status']}" if check["status"] else check["reason"]
        yield "checked", f"{check['fetched_at'][:19]}Z: {answer}"
    if found.state is None:
        return
    state = found.state
    yield "address", state["url"] if state["url"] != found.key else None
    if found.session_id and found.session_id not in state["url"]:
        yield (
            "not fetched",
            f"{found.session_id} is taken for a session's id, so that address stands for it",
        )
    yield "depth", state["depth"]
    yield "found on", state["parent"]
    for listing in found.listings:
        hints = [f"{name} {listing[name]}" for name in _HINTS if listing[name] is not None]
        yield "listed in", ", ".join([listing["sitemap"], *hints])
    if not found.visits:
        return
    visit = next((v for v in found.visits if v["id"] == state["visit"]), found.visits[-1])
    yield "fetched", f"{visit['fetched_at'][:19]}Z"
    yield "role", visit["role"] if visit["role"] != "page" else None
    yield "type", visit["content_type"]
    yield "title", visit["title"]
    yield "rendered", "yes" if visit["markup"] and visit["content_type"] in HTML_TYPES else None
    if visit["relevance"] is not None:
        yield "relevance", f"{visit['relevance']:.2f}, {'on' if visit['on_topic'] else 'off'} topic"
    yield "suspected of", visit["suspect"]
    yield "redirects to", visit["location"]
    if state["duplicate_of"]:
        yield "duplicate of", f"{state['duplicate_of']} (similarity {visit['similarity'] or 1:.2f})"
    for duplicate in found.duplicates[:_DUPLICATES_SHOWN]:
        yield "original of", duplicate
    if len(found.duplicates) > _DUPLICATES_SHOWN:
        yield "original of", f"{len(found.duplicates) - _DUPLICATES_SHOWN} more"
    if visit["text"]:
        yield "text", counted(len(visit["text"]), "character")
    yield "links", len(json.loads(visit["links"])) or None
    if visit["warc_file"]:
        yield "archived in", f"warc/{visit['warc_file']} at offset {visit['warc_offset']}"


def _history(found: Explanation, policy: Policy) -> Iterator[tuple[str, object]]:
    visits = found.visits if len(found.visits) > 1 or not found.state else []
    if (hidden := len(visits) - _VISITS_SHOWN) > 0:
        yield "visits", f"{len(visits):,}, of which {hidden:,} came before these"
    for visit in visits[-_VISITS_SHOWN:]:
        words = [visit["change"], visit["outcome"], visit["status"], visit["reason"]]
        told = ", ".join(str(word) for word in words if word)
        yield "visit", f"{visit['fetched_at'][:19]}Z, run {visit['run']}: {told}"
    if found.history is None:
        return
    yield "rate", _rate(found.history, policy)
    if count := masked(found.history.outline):
        yield "masked", f"{counted(count, 'word')} in a restless span"
    yield "importance", found.history.weight if found.history.weight != 1 else None
    if found.due is None:
        yield "next visit", "queued"
    else:
        why = ", brought forward by a sitemap or a feed" if found.history.hastened else ""
        yield "next visit", moment(found.due) + why


def _rate(history: History, policy: Policy) -> str:
    rate = policy.rate(history)
    basis = "estimated" if history.evidence.changes else "presumed, since no change has been seen"
    basis = basis if history.evidence.visits else "a guess, until a revisit has a verdict"
    daily = float(f"{rate * DAY:.3g}")
    return f"{daily:,g} changes a day, or one in {duration(1 / rate)} ({basis})"
