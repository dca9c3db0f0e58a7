"""Queueing again the URLs that a trap rule refused, once that rule has been withdrawn."""

from functools import cache

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Parked, Store
from webcrawl.frontier.host import Host
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps import aliases, patterns
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.canonical import canonical_key
from webcrawl.worker.plan import Plan


def readmit_untrapped(store: Store, plan: Plan) -> bool:
    """Queue such URLs, and return whether there were any. It is called when the queue is empty."""

    @cache
    def state_of(name: str) -> Host:
        host = Host(name, lambda *_: None)
        host.refresh(store.host_state(name))
        return host

    def freed(parked: Parked) -> Entry | None:
        entry, state = Entry.decode(parked.payload), state_of(parked.host)
        page = Address.of(entry.key)
        if parked.reason == Reason.ALIAS:
            is_free = aliases.is_withdrawn(page, state)
        else:
            parent = Address.of(canonical_key(entry.parent)) if entry.parent else None
            is_free = patterns.is_withdrawn(page, parent, state)
        return entry if is_free and plan.admission.refusal(entry) is None else None

    reasons = store.refusals().keys() & {Reason.TRAP, Reason.ALIAS}
    trapped = (one for one in store.parked() if one.reason in reasons) if reasons else ()
    found = False
    for batch in batches(filter(None, map(freed, trapped))):
        store.readmit([plan.ordering.queued(plan.admission.rooted(entry)) for entry in batch])
        found = True
    return found
