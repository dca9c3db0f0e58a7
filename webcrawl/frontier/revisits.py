"""The place of a page in the revisit schedule."""

import json
from collections.abc import Sequence
from dataclasses import replace

from webcrawl.core.outcomes import Role
from webcrawl.documents.model import Listing
from webcrawl.frontier.contract import Store
from webcrawl.frontier.ordering import Ordering
from webcrawl.frontier.schedule import Scheduled
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits import claims
from webcrawl.policy.revisits.claims import Credit, parse_claim
from webcrawl.policy.revisits.history import History
from webcrawl.policy.revisits.policy import Policy
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import host_of


def for_revisit(entry: Entry, history: History) -> Entry:
    """Return an entry for the schedule, with its history and what the admission rules need."""
    kept = ("role", "root", "nofollow", "nesting", "listings", "imports", "detours")
    details = {name: getattr(entry, name) for name in kept}
    return Entry(entry.url, entry.key, entry.depth, entry.parent, history=history, **details)


def scheduled(entry: Entry, policy: Policy) -> Scheduled:
    due = policy.due(history_of(entry), watched=is_watched(entry))
    return Scheduled(entry.id, entry.host, due, entry.encode())


def history_of(entry: Entry) -> History:
    assert entry.history, "a scheduled entry has a history"
    return entry.history


def is_watched(entry: Entry) -> bool:
    """Return whether an entry is a top-level sitemap or feed, which is revisited often."""
    is_top = entry.role is Role.SITEMAP and entry.depth <= 1 and entry.nesting <= 1
    return is_top and history_of(entry).is_live


def bring_forward(store: Store, listings: Sequence[Listing], policy: Policy) -> None:
    """Bring forward the revisits of the pages that a sitemap or feed says have changed."""
    dated = [(one.key, claim) for one in listings if (claim := parse_claim(one.lastmod or ""))]
    hosts = {host_of(key) for key, _ in dated}
    believed = {host for host in hosts if _credit(store, host).is_good(store.now(), policy.ceiling)}
    said = {(fingerprint(k), host_of(k)): claim for k, claim in dated if host_of(k) in believed}
    changes = []
    for old in store.schedule.find(list(said)):
        entry, claim = Entry.decode(old.payload), said[old.id, old.host]
        if claim.is_news(history := history_of(entry)):
            history = history._replace(claim=claim.earliest, hastened=True)
            new = scheduled(replace(entry, history=history), policy)
            changes.append((new._replace(due=min(new.due, old.due)), old.payload))
    store.schedule.amend(changes)


def _credit(store: Store, host: str) -> Credit:
    return Credit(*json.loads(store.host_state(host).get(claims.CREDIT_KEY, "[]")))


def requeue_targets(
    store: Store, ordering: Ordering, targets: Sequence[Entry], since: float
) -> None:
    """Queue the URLs that pages have moved to, even if they were refused or are not due.

    A target may have been refused as an alias or a mirror of the very page that now points to it.
    """
    store.readmit(list(map(ordering.queued, targets)))
    found = store.schedule.find([(target.id, target.host) for target in targets])
    unvisited = (old for old in found if history_of(Entry.decode(old.payload)).asked < since)
    store.schedule.amend([(old._replace(due=0.0), old.payload) for old in unvisited])


def revision_key(entry: Entry) -> str:
    """Return the name in the host's state that marks a page as being revised.

    The mark lasts from before a change is recorded until the page's lease has ended. A repeat of
    that lease still has the old validators, and must not trust them.
    """
    return f"revising {fingerprint(entry.key):x}"
