"""Making a lost frontier anew, and deleting one that is no longer needed."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any

from webcrawl.errors import UserError
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Store, Tally
from webcrawl.frontier.redis import RedisStore
from webcrawl.frontier.shards import CrawlLostError, Shards, delete_crawl
from webcrawl.options.tuning import Tuning
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.secrets import with_secrets
from webcrawl.repository.stores import REBUILDING, new_sqlite_store, open_redis, redis_client
from webcrawl.upkeep.jobs import common_manifest
from webcrawl.upkeep.log import batches
from webcrawl.upkeep.refill import refill, with_bands


def rebuild(jobs: Sequence[Job], given: Mapping[str, Any], *, force: bool) -> Tally:
    manifest = common_manifest(jobs)
    if not manifest.follows_links:
        raise UserError(
            f"The spider {manifest.spider!r} makes its own requests, which only the frontier held. "
            "Restore that from a copy, or crawl again under a new crawl_id."
        )
    with ExitStack() as stack:
        for job in jobs:
            job.lock()
            stack.callback(job.unlock)
        if manifest.redis_url:
            store: Store = _emptied_redis(manifest, given, force)
        else:
            store = stack.enter_context(new_sqlite_store(jobs[0]))
        catalogues = [stack.enter_context(closing(Catalogue(job.catalogue_path))) for job in jobs]
        refill(store, catalogues, manifest)
        for catalogue in catalogues:
            _file_originals(store, catalogue, manifest)
        store.share({REBUILDING: ""})
        return store.tally()


def forget(job: Job, given: Mapping[str, Any], *, force: bool) -> int:
    """Returns the number of keys that were deleted."""
    manifest = job.manifest()
    if not manifest.redis_url:
        raise UserError(f"The job {job.path} has nothing in Redis. All of it is in its directory.")
    client = redis_client(with_secrets(manifest, given, "REDIS_"))
    with suppress(CrawlLostError):
        tally = _at_rest(open_redis(client, manifest)).tally()
        if (left := tally.queued + tally.leased) and not force:
            raise UserError(
                f"The crawl {manifest.crawl_id!r} is not finished: {left:,} URLs are queued. "
                "Resume it, or add --force to give them up."
            )
    return delete_crawl(client, manifest.crawl_id)


def _emptied_redis(manifest: Manifest, given: Mapping[str, Any], force: bool) -> Store:
    settings = with_secrets(manifest, given, "REDIS_")
    client = redis_client(settings)
    with suppress(CrawlLostError):
        _at_rest(open_redis(client, manifest))
        if not force:
            raise UserError(
                f"Redis still holds the crawl {manifest.crawl_id!r}, so it can be resumed. To "
                "replace it with what these directories know, add --force."
            )
    delete_crawl(client, manifest.crawl_id)
    shards = Shards(client, manifest.crawl_id, create=Tuning.from_settings(settings).redis_shards)
    store = RedisStore(shards, manifest.worker)
    store.share({REBUILDING: "1"})
    return store


def _at_rest(store: Store) -> Store:
    for member in roster.members(store):
        if member.state(store.now()) == "running":
            raise UserError(
                f"The worker in {member.place} is running, or was until a few seconds ago. "
                "Stop it first."
            )
    return store


def _file_originals(store: Store, catalogue: Catalogue, manifest: Manifest) -> None:
    likeness = Tuning.from_settings(manifest.in_force).likeness
    rows = catalogue.select(
        "SELECT signature FROM urls JOIN visits ON visits.id = visit"
        " WHERE urls.outcome = 'stored' AND signature IS NOT NULL"
    )
    for batch in batches(rows):
        store.index.file([with_bands(row["signature"], likeness) for row in batch])
