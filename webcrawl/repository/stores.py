"""Opening a job's frontier, wherever it is kept."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.options import values
from webcrawl.repository.job import Job, Manifest, check_format
from webcrawl.repository.secrets import with_secrets, without_password

if TYPE_CHECKING:
    from webcrawl.frontier.redis.store import RedisStore

REBUILDING = "rebuilding"  # a shared fact, while the frontier is only a part of the crawl


def open_store(job: Job, given: Mapping[str, Any]) -> Store:
    """The frontier of an existing job. `given` supplies a Redis password."""
    manifest = job.manifest()
    job.check_whole()
    if not manifest.redis_url:
        return SqliteStore(job.frontier_path)
    return open_redis(redis_client(with_secrets(manifest, given, "REDIS_")), manifest)


@contextmanager
def new_sqlite_store(job: Job) -> Iterator[Store]:
    """An empty frontier, which takes the place of the job's once the block has filled it."""

    def delete(path: Path) -> None:
        for ending in ("", "-wal", "-shm"):
            Path(f"{path}{ending}").unlink(missing_ok=True)

    delete(draft := job.frontier_path.with_suffix(".new"))
    with closing(SqliteStore(draft)) as store:
        yield store
    delete(job.frontier_path)
    draft.rename(job.frontier_path)


def redis_client(settings: Mapping[str, Any], connect: Callable[..., Any] | None = None) -> Any:
    """`connect` takes a `url` and redis-py's arguments."""
    from webcrawl.frontier.redis.server import client_for  # redis-py is slow to import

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


def open_redis(client: Any, manifest: Manifest, *, create: int | None = None) -> "RedisStore":
    """`create` is a new crawl's shard count."""
    from webcrawl.frontier.redis.shards import CrawlLostError, Shards
    from webcrawl.frontier.redis.store import RedisStore

    store = RedisStore(Shards(client, manifest.crawl_id, create=create), manifest.worker)
    shared = store.shared()
    check_format(int(shared.get("format", 0)), f"The crawl {manifest.crawl_id}")
    if shared.get(REBUILDING):
        raise CrawlLostError(manifest.crawl_id)
    store.tally()  # raises if a shard is missing
    return store
