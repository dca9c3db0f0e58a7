"""Filling an empty frontier from catalogues: what they hold is done, and the rest is queued."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from webcrawl.core.containers import batches
from webcrawl.core.outcomes import AT_ITS_TURN, PAGE_OUTCOMES, Outcome, Reason, Role
from webcrawl.frontier.contract import Done, Store
from webcrawl.frontier.host import TRUSTED_KEY
from webcrawl.frontier.ordering import Ordering, parked
from webcrawl.frontier.revisits import for_revisit, history_of
from webcrawl.frontier.runs import RUN, Run
from webcrawl.frontier.schedule import Scheduled
from webcrawl.options.arguments import Options, Refresh, parse_options
from webcrawl.options.tuning import Tuning
from webcrawl.policy.admission import Admission
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Manifest
from webcrawl.repository.log import entry_in, steps
from webcrawl.urls.resolve import host_of, target_of
from webcrawl.urls.seed_index import SeedIndex

_ORDERING = Ordering()


def refill(store: Store, catalogues: Sequence[Catalogue], manifest: Manifest) -> None:
    """Fill an empty store from the catalogues.

    Each pass runs over all catalogues before the next, since an earlier pass takes precedence. The
    queue is left in `bfs` order. The next start finds no order on record, and applies its own.
    """
    for catalogue in catalogues:
        for done in batches(_fetched(catalogue)):
            store.restore(done)
        _schedule(store, catalogue)
    for catalogue in catalogues:
        for refused in batches(_refused_at_their_turn(catalogue)):
            store.add([_ORDERING.queued(entry) for entry, _ in refused if entry.alias_of])
            refused = [(replace(entry, alias_of=None), reason) for entry, reason in refused]
            store.park([parked(entry, reason) for entry, reason in refused])
            store.restore([Done(entry.id, entry.host) for entry, _ in refused])
    runs = (catalogue.latest_run() for catalogue in catalogues)
    number, mode, started = max(runs, key=lambda run: (run[0], bool(run[1])))
    if mode and started:
        RUN.write(store, Run(number, mode, datetime.fromisoformat(started).timestamp()))
    if manifest.follows_links:
        _queue_leads(store, catalogues, manifest)


def reopen_run(store: Store, ending: str | None) -> bool:
    """Let a resume carry on with a refresh that had not ended, and return whether there is one."""
    run = RUN.read(store)
    is_open = run.mode in (Refresh.ALL, Refresh.DUE) and ending not in ("complete", "finished")
    if is_open:
        RUN.write(store, run._replace(is_open=True))
    return is_open


def _schedule(store: Store, catalogue: Catalogue) -> None:
    """Schedule each page's revisit by its latest visit, whichever worker made that."""
    rows = catalogue.select(
        "SELECT key, entry, past, due, max(fetched_at) FROM visits WHERE past NOT NULL"
        " GROUP BY key, role = 'check', role = 'asset'"
    )
    for batch in batches(rows):
        entries = [for_revisit(entry_in(row), History.of(json.loads(row["past"]))) for row in batch]
        found = store.schedule.find([(entry.id, entry.host) for entry in entries])
        there = {one.id: one.payload for one in found}
        changes = []
        for row, entry in zip(batch, entries, strict=True):
            was = there.get(entry.id, "")
            if not was or history_of(Entry.decode(was)).asked < history_of(entry).asked:
                changes.append((Scheduled(entry.id, entry.host, row["due"], entry.encode()), was))
        store.schedule.amend(changes)


def _fetched(catalogue: Catalogue) -> Iterator[Done]:
    firsts = "visits WHERE role != 'robots' AND outcome != 'refused' AND NOT revisit"
    for row in catalogue.select(f"SELECT key, entry, outcome, size FROM {firsts}"):
        entry = entry_in(row)
        is_page = entry.role is Role.PAGE and row["outcome"] in PAGE_OUTCOMES and not entry.retries
        yield Done(entry.id, entry.host, int(is_page), row["size"])
        # It may have been fetched as an alias, or for a second time.
        if entry.id != (plain := replace(entry, salt="", alias_of=None).id):
            yield Done(plain, entry.host)


def _refused_at_their_turn(catalogue: Catalogue) -> Iterator[tuple[Entry, Reason]]:
    sql = """
        SELECT coalesce(urls.entry, visits.entry) AS entry, urls.key, urls.outcome, urls.reason
        FROM urls LEFT JOIN visits ON visits.id = visit
        WHERE visit IS NULL OR urls.outcome = 'refused'
    """
    for row in catalogue.select(sql):
        if row["outcome"] != Outcome.REFUSED:
            yield entry_in(row), Reason.HOST_FAILING
        elif row["reason"] in AT_ITS_TURN:
            yield entry_in(row), Reason(row["reason"])


def admission_of(manifest: Manifest) -> Admission:
    """Return the rules by which a job's latest start admitted URLs."""
    options, settings = Options(**parse_options(manifest.options)), manifest.in_force
    tuning = Tuning.from_settings(settings)
    return Admission(SeedIndex(manifest.seeds), options, tuning, settings["URLLENGTH_LIMIT"])


def _queue_leads(store: Store, catalogues: Sequence[Catalogue], manifest: Manifest) -> None:
    admission = admission_of(manifest)
    # A lead alone does not tell how many pages off the topic came before it.
    sql = "SELECT key, entry FROM urls WHERE reason = 'off_topic' AND visit IS NULL"
    off_topic = {row["key"]: entry_in(row).detours for c in catalogues for row in c.select(sql)}
    # Nor does it tell that one of the project's own middlewares dropped it.
    sql = "SELECT key FROM urls WHERE reason = 'filtered' AND visit IS NULL"
    dropped = {row["key"]: Reason.FILTERED for c in catalogues for row in c.select(sql)}
    for batch in batches(_leads(catalogues, manifest)):
        leads = [replace(e, detours=off_topic[e.key]) if e.key in off_topic else e for e in batch]
        judged = [(lead, dropped.get(lead.key) or admission.refusal(lead)) for lead in leads]
        store.add([_ORDERING.queued(lead) for lead, reason in judged if not reason])
        store.park([parked(lead, reason) for lead, reason in judged if reason])
    # Seeds that came through the feed are in no manifest.
    sql = "SELECT url FROM visits WHERE depth = 0 AND parent IS NULL AND role != 'robots'"
    fed = {url for c in catalogues for (url,) in c.tuples(sql)}.difference(manifest.found)
    store.set_host_state({host_of(url): {TRUSTED_KEY: "true"} for url in fed})


def _leads(catalogues: Sequence[Catalogue], manifest: Manifest) -> Iterator[Entry]:
    yield from map(Entry.of, manifest.seeds)
    for catalogue in catalogues:
        for _, leads in steps(catalogue):
            # A link to robots.txt is dropped at its turn, and leaves no trace.
            yield from (lead for lead in leads if target_of(lead.key) != "/robots.txt")
