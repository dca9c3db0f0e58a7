"""What a crawl fetches only if it is asked to: assets, outside links, and pages to be rendered."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from webcrawl.core import media_types
from webcrawl.core.containers import batches
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.assets import Assets
from webcrawl.documents.model import HTML_TYPES
from webcrawl.documents.read import assets_in, reparse
from webcrawl.documents.scripts import SCRIPT_FILE
from webcrawl.documents.shells import scripting_of
from webcrawl.frontier.contract import Store
from webcrawl.frontier.ordering import parked
from webcrawl.frontier.state import Table, Value
from webcrawl.options.hosts import HostOptions
from webcrawl.policy.entry import Entry
from webcrawl.repository.bodies import as_read
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.log import document_in, entry_in
from webcrawl.urls.routes import without_route
from webcrawl.worker.plan import Plan

# These record what has been on since the first page of the crawl, or of each worker.
_CHECKS_LINKS = Value("checks links", 0)
_FETCHES_ASSETS = Table[int]("fetches assets")
_RENDER_MODES = Table("render modes", str, str)

_BATCH = 1000
_ARCHIVED = """
    SELECT visits.* FROM urls JOIN visits ON visits.id = visit
    WHERE warc_file NOT NULL AND urls.outcome IN ('stored', 'duplicate')
"""


def asset_entries(source: Entry, assets: Assets) -> Iterator[Entry]:
    imports = source.imports + (source.role is Role.ASSET)
    for url, key, *_ in assets.links:
        loader = assets.loader if SCRIPT_FILE.search(url) else None
        yield Entry(
            url, key, source.depth + 1, source.url, Role.ASSET, imports=imports, loader=loader
        )


def check_for(link: Entry) -> Entry:
    url, key = without_route(link.url), without_route(link.key)
    return Entry(url, key, max(link.depth, 1), link.parent, Role.CHECK, cue=link.cue)


def catch_up(store: Store, plan: Plan, job: Job, catalogue: Catalogue) -> None:
    """Queue what was passed over while `assets`, `check_links` or `render` was off."""
    worker, options = plan.manifest.worker, plan.options
    if options.assets and worker not in _FETCHES_ASSETS.read(store):
        _queue(store, plan, _archived_assets(job, catalogue))
    if options.check_links and not _CHECKS_LINKS.read(store):
        outside = (one for one in store.parked() if one.reason == Reason.OUT_OF_SCOPE)
        _queue(store, plan, (check_for(Entry.decode(one.payload)) for one in outside))
    by_host = (f"{host}={mode}" for host, mode in plan.tuning.by_host("render"))
    modes = " ".join([options.render, *sorted(by_host)])
    if plan.renders and _RENDER_MODES.read(store).get(worker) != modes:
        _queue(store, plan, _unrendered(job, catalogue, plan.hosts))
        _RENDER_MODES.write(store, {worker: modes})
    _FETCHES_ASSETS.write(store, {worker: 1 if options.assets else None})
    _CHECKS_LINKS.write(store, int(options.check_links))


def _unrendered(job: Job, catalogue: Catalogue, hosts: HostOptions) -> Iterator[Entry]:
    for visit in catalogue.select(f"{_ARCHIVED} AND urls.role = 'page' AND markup IS NULL"):
        mode = hosts[(entry := entry_in(visit)).host].render
        if mode != "never" and visit["content_type"] in HTML_TYPES and entry.is_plain:
            with suppress(UserError):
                tree = reparse(visit["url"], *as_read(visit, job, catalogue))[0]
                if mode == "always" or scripting_of(tree, document_in(visit)):
                    afresh = replace(entry, history=None, alias_of=None, attempts=0, last_try=False)
                    yield replace(afresh, salt=f"render {visit['id']}")


def _archived_assets(job: Job, catalogue: Catalogue) -> Iterator[Entry]:
    for visit in catalogue.select(_ARCHIVED):
        if (media_type := visit["content_type"]) in (
            *HTML_TYPES,
            media_types.CSS,
            *media_types.SCRIPTS,
        ):
            with suppress(UserError):  # It is for `verify` to report a damaged record.
                entry, response = entry_in(visit), as_read(visit, job, catalogue)
                assets = assets_in(entry.url, *response, media_type, entry.loader)
                yield from asset_entries(entry, assets)


def _queue(store: Store, plan: Plan, entries: Iterable[Entry]) -> None:
    for batch in batches(entries, _BATCH):
        judged = [(entry, plan.admission.refusal(entry)) for entry in batch]
        store.add([plan.ordering.queued(entry) for entry, reason in judged if not reason])
        store.park([parked(e, reason) for e, reason in judged if reason and e.role is Role.ASSET])
