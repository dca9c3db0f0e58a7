"""Deleting a crawl from Redis."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.frontier.redis.shards import CrawlLostError, delete_crawl
from webcrawl.repository.job import Job
from webcrawl.repository.maintenance.jobs import check_at_rest
from webcrawl.repository.secrets import with_secrets
from webcrawl.repository.stores import open_redis, redis_client


def forget(job: Job, given: Mapping[str, Any], *, force: bool) -> int:
    """Returns the number of keys that were deleted."""
    manifest = job.manifest()
    if not manifest.redis_url:
        raise UserError(f"The job {job.path} has nothing in Redis. All of it is in its directory.")
    client = redis_client(with_secrets(manifest, given, "REDIS_"))
    with suppress(CrawlLostError):
        check_at_rest(store := open_redis(client, manifest), [job])
        tally = store.tally()
        if (left := tally.queued + tally.leased) and not force:
            raise UserError(
                f"The crawl {manifest.crawl_id!r} is not finished: {left:,} URLs are queued. "
                "Resume it, or add --force to give them up."
            )
    return delete_crawl(client, manifest.crawl_id)
