"""Opening a job's frontier, wherever it is kept."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webcrawl.core.errors import UserError
from webcrawl.core.files import check_access
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.options import values
from webcrawl.repository.agreement import REBUILDING
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.reading import open_to_read
from webcrawl.repository.secrets import with_secrets, without_password

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore


def open_store(job: Job, given: Mapping[str, Any], *, write: bool = False) -> Store:
    """Open the frontier of an existing job. `given` supplies a Redis password.

    A job of an older format is read as it is, and migrated only in order to `write` to it.
    """
    manifest, store = job.manifest(), None
    job.check_whole()
    if manifest.redis_url:
        store = open_redis(redis_client(with_secrets(manifest, given, "REDIS_")), manifest)
    if write:
        check_access(
            job.catalogue_path if store else job.frontier_path, os.R_OK if store else os.W_OK
        )
        return migrated(job, store, manifest.worker)
    return store or SqliteStore(open_to_read(job.frontier_path))


def migrated(job: Job, redis: "RedisStore | None", worker: str) -> Store:
    """Bring a job and its crawl in Redis to the present format, and return a store to write to."""
    if redis is None:
        migrate_job(job)
        return SqliteStore(job.frontier_path)
    from webcrawl.repository.migrations.fleet import migrate_fleet

    return migrate_fleet(job, redis, worker)


@contextmanager
def new_sqlite_store(job: Job) -> Iterator[Store]:
    """Yield an empty frontier, which replaces the job's once the block has filled it."""

    def delete(path: Path, *more: str) -> None:
        for ending in ("-wal", "-shm", *more):
            Path(f"{path}{ending}").unlink(missing_ok=True)

    delete(draft := job.frontier_path.with_suffix(".new"), "")
    with closing(SqliteStore(draft)) as store:
        yield store
    delete(job.frontier_path)
    draft.replace(job.frontier_path)


def redis_client(settings: Mapping[str, Any], connect: Callable[..., Any] | None = None) -> Any:
    """Connect to Redis, or raise UserError. `connect` takes a `url` and redis-py's arguments."""
    from webcrawl.frontier.redis.server import client_for  # redis-py is slow to import.

    url = settings["REDIS_URL"]
    try:
        return client_for(url, values.mapping(settings.get("REDIS_PARAMS") or {}), connect)
    except (ValueError, TypeError) as error:
        cause = "its port is not a number" if "Port" in str(error) else error
        raise UserError(
            f"REDIS_URL={without_password(url)} or REDIS_PARAMS cannot be used: {cause}. "
            "A URL looks like redis://localhost:6379/0."
        ) from None
    except StoreUnavailableError as error:
        raise UserError(
            f"Redis cannot be reached at {without_password(url)}: {str(error).rstrip('.')}. "
            "Start it, or correct REDIS_URL."
        ) from None


def open_redis(
    client: Any, manifest: Manifest, *, create: int | None = None, by_id_alone: bool = False
) -> "RedisStore":
    """Open a job's crawl in Redis. If there is no such crawl, make it with `create` shards."""
    from webcrawl.frontier.redis.errors import CrawlLostError, OtherCrawlError
    from webcrawl.frontier.redis.shards import Shards
    from webcrawl.repository.migrations.fleet import store_for

    shards = Shards(client, manifest.crawl_id, create=create, token=manifest.crawl_token)
    store = store_for(shards, manifest.worker)
    store.tally()  # This raises if a shard is missing.
    if REBUILDING.read(store):
        raise CrawlLostError(manifest.crawl_id)
    if shards.token != manifest.crawl_token and not by_id_alone:
        raise OtherCrawlError(manifest.crawl_id)
    return store
