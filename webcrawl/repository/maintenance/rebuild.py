"""Making a lost frontier anew, and deleting a frontier from Redis."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from webcrawl.core.containers import batches
from webcrawl.core.errors import UserError
from webcrawl.frontier import roster
from webcrawl.frontier.contract import State, Store, Tally
from webcrawl.frontier.controls import SECTION
from webcrawl.frontier.redis.errors import CrawlLostError
from webcrawl.frontier.redis.shards import delete_crawl
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.index import Original
from webcrawl.repository.agreement import REBUILDING, measure_of, share_identity, share_with_fleet
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.controls import latest_controls
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.maintenance.jobs import (
    check_at_rest,
    check_catalogues,
    common_manifest,
    known_workers,
    last_ending,
)
from webcrawl.repository.maintenance.refill import refill, reopen_run
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.reading import open_to_read
from webcrawl.repository.secrets import with_secrets
from webcrawl.repository.storage.receiving import publishers
from webcrawl.repository.stores import new_sqlite_store, open_redis, open_store, redis_client

_SIGNATURES = """SELECT signature FROM urls JOIN visits ON visits.id = visit
    WHERE urls.outcome = 'stored' AND signature IS NOT NULL"""


def rebuild(jobs: Sequence[Job], given: Mapping[str, Any], *, force: bool) -> Tally:
    check_catalogues(jobs)
    manifest = _manifest_of(jobs)
    with ExitStack() as stack:
        for job in jobs:
            stack.enter_context(job.locked())
        controls = _controls_of(jobs, given)
        redis = _emptied_redis(jobs, manifest, given, force) if manifest.redis_url else None
        for job in jobs:
            migrate_job(job, skip=[job.frontier_path])
            if (own := job.manifest()).crawl_token != manifest.crawl_token:
                job.save(replace(own, crawl_token=manifest.crawl_token))
        store = redis or stack.enter_context(new_sqlite_store(jobs[0]))
        catalogues = [stack.enter_context(closing(Catalogue(job.catalogue_path))) for job in jobs]
        return _fill(store, manifest, jobs, catalogues, controls)


def rebuild_from_mirror(mirror: Job, given: Mapping[str, Any], *, force: bool) -> Tally:
    """Make a fleet's frontier anew from what its workers have published."""
    with closing(open_to_read(mirror.catalogue_path)) as db:
        jobs = publishers(mirror, db)
    if not (manifest := _manifest_of(jobs)).redis_url:
        raise UserError("This crawl has no Redis. `webcrawl merge` makes a job that can go on.")
    controls = _controls_of([mirror, *jobs], given)
    store = _emptied_redis([], manifest, given, force)
    with closing(Catalogue(mirror.catalogue_path)) as catalogue:
        return _fill(store, manifest, jobs, [catalogue], controls)


def _manifest_of(jobs: Sequence[Job]) -> Manifest:
    if not (manifest := common_manifest(jobs)).follows_links:
        raise UserError(
            f"The spider {manifest.spider!r} makes its own requests, which only the frontier held. "
            "Restore that from a copy, or crawl again under a new crawl_id."
        )
    return manifest


def _fill(
    store: Store,
    manifest: Manifest,
    jobs: Sequence[Job],
    catalogues: Sequence[Catalogue],
    controls: State,
) -> Tally:
    refill(store, catalogues, manifest)
    reopen_run(store, last_ending(jobs, catalogues[0].progress()[1]))
    measure = measure_of(manifest)
    for batch in batches(row for one in catalogues for row in one.tuples(_SIGNATURES)):
        store.index.file([Original.decode(record).with_bands(measure) for (record,) in batch])
    if manifest.redis_url:
        share_with_fleet(store, manifest)
        named = {job.manifest().worker for job in jobs}
        for member in (member for member in known_workers(jobs) if member.name in named):
            roster.report(store, member._replace(ending="paused", published=None))
    store.set_crawl_state({SECTION: controls})
    share_identity(store, manifest, measure)
    REBUILDING.write(store, 0)
    return store.tally()


def forget(job: Job, given: Mapping[str, Any], *, force: bool) -> int:
    """Delete a job's crawl from Redis, and return the number of keys that were deleted."""
    manifest = job.manifest()
    if not manifest.redis_url:
        raise UserError(f"The job {job.path} has nothing in Redis. All of it is in its directory.")
    client = redis_client(with_secrets(manifest, given, "REDIS_"))
    with suppress(CrawlLostError):
        check_at_rest(store := open_redis(client, manifest), [job])
        tally = store.tally()
        if (left := tally.left) and not force:
            raise UserError(
                f"The crawl {manifest.crawl_id!r} is not finished: {left:,} URLs are queued. "
                "Resume it, or add --force to give them up."
            )
    return delete_crawl(client, manifest.crawl_id)


def _controls_of(jobs: Sequence[Job], given: Mapping[str, Any]) -> State:
    """Return all controls of the old frontier if it can be read, or else the jobs' copy."""
    with suppress(UserError, sqlite3.DatabaseError), closing(open_store(jobs[0], given)) as store:
        return store.crawl_state(SECTION)
    return latest_controls(jobs)


def _emptied_redis(
    jobs: Sequence[Job], manifest: Manifest, given: Mapping[str, Any], force: bool
) -> Store:
    settings = with_secrets(manifest, given, "REDIS_")
    client = redis_client(settings)
    with suppress(CrawlLostError):
        check_at_rest(open_redis(client, manifest, by_id_alone=True), jobs)
        if not force:
            raise UserError(
                f"Redis still holds the crawl {manifest.crawl_id!r}, so it can be resumed. To "
                "replace it with one that knows only of these pages, add --force."
            )
    delete_crawl(client, manifest.crawl_id)
    store = open_redis(client, manifest, create=Tuning.from_settings(settings).redis_shards)
    REBUILDING.write(store, 1)
    return store
