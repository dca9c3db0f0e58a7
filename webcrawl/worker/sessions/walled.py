"""Fetching again what a login wall has kept out, once the crawl has a login."""

import secrets

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Store
from webcrawl.frontier.origin import WALLS_KEY, LoginWalls
from webcrawl.frontier.state import Table
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps import patterns
from webcrawl.policy.views import tally
from webcrawl.repository.catalogue import Catalogue
from webcrawl.urls.resolve import host_of
from webcrawl.worker.plan import Plan

_LEARNT = (WALLS_KEY, patterns.STATE_KEY, tally.STATE_KEY)
_BY_LEARNT_RULES = (Reason.TRAP, Reason.VIEW)
_LOGGED_IN_AT = Table[list[str]]("logged in at")  # These were each worker's hosts with a login.


def queue_walled(store: Store, plan: Plan, catalogue: Catalogue) -> int:
    """Queue and count the pages that were turned away at hosts that have gained a login.

    While a host has many walls, every start with a login tries again, since that may be a new one.
    """
    worker, seeds = plan.manifest.worker, plan.manifest.seeds if plan.logins else []
    covered = set(filter(plan.logins.covers, set(map(host_of, seeds))))
    before = _LOGGED_IN_AT.read(store).get(worker)
    gained = covered.difference(before) if before is not None else set()
    gained |= {host for host in covered if LoginWalls.barring(host, store)}
    salt = secrets.token_hex(4)
    entries = [
        Entry.of(row["url"], depth=row["depth"], parent=row["parent"], salt=salt)
        for row in (catalogue.turned_away() if gained else ())
        if host_of(row["url"]) in gained
    ]
    admitted = [entry for entry in entries if not plan.admission.refusal(entry)]
    store.add([plan.ordering.queued(plan.admission.rooted(entry)) for entry in admitted])
    if gained:
        _forget_what_walls_taught(store, plan, gained)
    _LOGGED_IN_AT.write(store, {worker: sorted(covered)})
    return len(admitted)


def _forget_what_walls_taught(store: Store, plan: Plan, hosts: set[str]) -> None:
    """Drop the rules that were learnt without a login, and queue what they have refused."""
    for host in hosts:
        learnt = (name for name in store.host_state(host) if name.startswith(_LEARNT))
        store.set_host_state({host: dict.fromkeys(learnt, "")})
    refused = (p for p in store.parked() if p.host in hosts and p.reason in _BY_LEARNT_RULES)
    for batch in batches(refused):
        entries = (Entry.decode(one.payload) for one in batch)
        store.readmit([plan.ordering.queued(e) for e in entries if not plan.admission.refusal(e)])
