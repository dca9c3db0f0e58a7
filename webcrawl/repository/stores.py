"""Opening a job's frontier, wherever it is kept."""

from collections.abc import Callable, Mapping
from typing import Any

from webcrawl.errors import UserError
from webcrawl.frontier.contract import Store, StoreUnavailableError
from webcrawl.frontier.sqlite import SqliteStore
from webcrawl.options import values
from webcrawl.repository.job import Job, Manifest, check_format
from webcrawl.repository.secrets import with_secrets, without_password

_TIMEOUT = 5


def open_store(job: Job, given: Mapping[str, Any]) -> Store:
    """The frontier of an existing job. `given` supplies a Redis password."""
    manifest = job.manifest()
    if not manifest.redis_url:
        return SqliteStore(job.frontier_path)
    return open_redis(manifest, with_secrets(manifest, given, "REDIS_"))


def open_redis(
    manifest: Manifest,
    settings: Mapping[str, Any],
    *,
    create: int | None = None,
    connect: Callable[..., Any] | None = None,
) -> Store:
    """`connect` takes a `url` and redis-py's arguments. `create` is a new crawl's shard count."""
    # redis-py is slow to import, and most jobs do without it.
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    from webcrawl.frontier.redis import RedisStore
    from webcrawl.frontier.shards import Shards

    url = settings["REDIS_URL"]
    try:
        params = {
            "socket_timeout": _TIMEOUT,
            "socket_connect_timeout": _TIMEOUT,
            "retry": Retry(NoBackoff(), 1),  # longer outages are waited out further up
            **values.mapping(settings.get("REDIS_PARAMS") or {}),
            "decode_responses": True,
        }
        client = (connect or redis.from_url)(url=url, **params)
        store = RedisStore(Shards(client, manifest.crawl_id, create=create), manifest.worker)
        check_format(int(store.shared().get("format", 0)), f"The crawl {manifest.crawl_id}")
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
    return store
