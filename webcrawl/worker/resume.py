"""Resuming a crawl: refused URLs are checked again if the rules have changed."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import AT_ITS_TURN, LEARNT_TRAP_RULES, OF_SCRIPTS, Outcome, Reason
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Parked, Store
from webcrawl.frontier.state import Table
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import retry_of
from webcrawl.repository.shortcomings import cut_below
from webcrawl.urls.resolve import host_of
from webcrawl.worker.plan import Plan

_BATCH = 1000
_ON_ADMISSION = "admission"
_NOT_ON_ADMISSION = {Reason.HOST_FAILING, *AT_ITS_TURN}

# This holds the result of `_digests` at the latest start.
_REFUSAL_RULES = Table("refusal rules", str, str)
# This holds the digest of the rules by which each worker admits URLs.
_ADMISSION_RULES = Table("admission rules", str, str)


def reconsider(store: Store, plan: Plan, catalogue: Catalogue) -> int:
    """Queue the refused URLs that the plan may now allow, and count them."""
    digests, before = _digests(plan), _REFUSAL_RULES.read(store)
    changed = {kind for kind, digest in digests.items() if before.get(kind) != digest}
    changed |= _NOT_ON_ADMISSION - digests.keys()  # Every start judges these again.
    if differing := _workers_differing(store, digests):
        changed.add(_ON_ADMISSION)
    count = _fetch_withheld(store, plan, catalogue) if Reason.ROBOTS_TXT in changed else 0
    kinds = {r: r if r in _NOT_ON_ADMISSION else _ON_ADMISSION for r in store.refusals()}
    if reasons := {reason for reason, kind in kinds.items() if kind in changed}:
        candidates = (p for p in store.parked() if p.reason in reasons)
        unfetched = (p for p in candidates if not _was_fetched_as_alias(p, catalogue))
        count += _readmit(store, plan, unfetched)
    # A worker that is running goes on refusing by its own rules, so they stay on record.
    settled = differing - {member.name for member in roster.running(store)} | {plan.manifest.worker}
    _REFUSAL_RULES.write(store, digests)
    _ADMISSION_RULES.write(store, dict.fromkeys(settled, digests[_ON_ADMISSION]))
    return count


def admit_what_others_refused(store: Store, plan: Plan) -> bool:
    """Queue what workers with a narrower scope have refused, and return whether there was any."""
    if not _workers_differing(store, _digests(plan)):
        return False
    on_admission = (p for p in store.parked() if p.reason not in _NOT_ON_ADMISSION)
    return _readmit(store, plan, on_admission) > 0


def readmit_where(
    store: Store, plan: Plan, reason: Reason, is_wanted: Callable[[Parked], bool] = bool
) -> Iterator[None]:
    """Queue what was refused for a reason, if it is wanted. It yields after each batch."""
    for batch in batches(store.parked() if reason in store.refusals() else (), _BATCH):
        _readmit(store, plan, (p for p in batch if p.reason == reason and is_wanted(p)))
        yield


def retry_seeds(store: Store, plan: Plan, catalogue: Catalogue) -> None:
    """Queue the failed seeds of a job that has no content, which no resume could mend otherwise."""
    salt = secrets.token_hex(4)
    for seed in (Entry.of(url, salt=salt) for url in plan.manifest.seeds):
        state = catalogue.end_of_redirects(seed.key)
        if state and state["outcome"] in (Outcome.HTTP_ERROR, Outcome.FAILED):
            hop = replace(seed, url=state["url"], key=state["key"], parent=state["parent"])
            store.add([plan.ordering.queued(plan.admission.rooted(hop))])


def complete_cut_bodies(store: Store, plan: Plan, catalogue: Catalogue) -> None:
    """Queue the URLs whose bodies were cut at a lower size limit than the present one."""
    entries = filter(None, map(retry_of, cut_below(catalogue, plan.body_limit)))
    store.add([plan.ordering.queued(e) for e in entries if plan.admission.refusal(e) is None])


def _fetch_withheld(store: Store, plan: Plan, catalogue: Catalogue) -> int:
    """Queue and count the noindex and noarchive pages on hosts that are now the user's own."""
    entries = [
        Entry.of(row["url"], depth=row["depth"], parent=row["parent"], salt="own")
        for row in catalogue.withheld()
        if plan.hosts.is_own(host_of(row["url"]))
    ]
    store.add([plan.ordering.queued(entry) for entry in entries])
    return len(entries)


def _readmit(store: Store, plan: Plan, candidates: Iterable[Parked]) -> int:
    admission, count = plan.admission, 0
    for batch in batches(candidates, _BATCH):
        entries = [
            plan.ordering.queued(admission.rooted(replace(entry, score=None)))
            for reason, entry in ((p.reason, Entry.decode(p.payload)) for p in batch)
            # Only the middleware, or the page's script, could tell that it is wanted now.
            if reason != Reason.FILTERED and reason not in OF_SCRIPTS
            if reason not in LEARNT_TRAP_RULES or admission.is_no_trap(entry.url)
            if reason != Reason.VIEW
            or plan.hosts[entry.host].views
            or admission.is_no_trap(entry.url)
            if admission.refusal(entry) is None
        ]
        store.readmit(entries)
        count += len(entries)
    return count


def _was_fetched_as_alias(parked: Parked, catalogue: Catalogue) -> bool:
    """Return whether a parked URL is the alias that was fetched in place of its page."""
    state = parked.reason == Reason.ALIAS and catalogue.state(Entry.decode(parked.payload).key)
    return bool(state and state["visit"])


def _workers_differing(store: Store, digests: dict[str, str]) -> set[str]:
    """Return the workers that admit URLs by other rules than this one."""
    ours = digests[_ON_ADMISSION]
    return {worker for worker, digest in _ADMISSION_RULES.read(store).items() if digest != ours}


def _digests(plan: Plan) -> dict[str, str]:
    """Return, for each kind of refusal, a digest of the options that it rests on."""
    options, tuning = plan.options, plan.tuning
    rests_on: dict[str, object] = {
        Reason.ROBOTS_TXT: sorted(options.own),
        Reason.MEDIA_TYPE: [*sorted(options.types), *tuning.by_host("types")],
        Reason.VIEW: [options.views, tuning.by_host("views"), tuning.not_traps],
        Reason.BLOCKED: None,
        Reason.NOT_STORED: plan.stores_pages,
        Reason.BARREN_HOST: [options.topic, options.examples, tuning.barren_after],
        Reason.PRIVATE_ADDRESS: [plan.seeds.digest, tuning.allow_networks],
        **dict.fromkeys(LEARNT_TRAP_RULES, tuning.not_traps),
        **dict.fromkeys((Reason.IGNORED, _ON_ADMISSION), plan.admission.rests_on),
    }
    return {
        kind: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
        for kind, value in rests_on.items()
    }
