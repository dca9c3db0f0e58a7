"""Migrating a crawl in Redis, and reading one that has not been migrated.

The crawl's `shared` hash holds `format`, which older releases check. From the start of a migration
until its end, it also holds `migrating`: the format that the keys are leaving, and the number of
steps that are done. A step may be cut short and run again.
"""

import logging
from contextlib import ExitStack, suppress

from redis.exceptions import LockNotOwnedError
from redis.lock import Lock

from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT, check_format
from webcrawl.frontier import roster
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore
from webcrawl.repository.job import Job
from webcrawl.repository.migrations.files import locked_for_migration, migrate_job
from webcrawl.repository.migrations.to_2 import redis as to_2

logger = logging.getLogger(__name__)

LOCK_TIME = 10.0  # After a kill, the next migration waits this long at most.

_MIGRATIONS = {2: to_2}  # Each migration is listed under the format that it leads to.


def store_for(shards: Shards, worker: str) -> RedisStore:
    """Return the crawl's store, which can only be read if the crawl has an older format."""
    version, _ = _progress(shards)
    kind = RedisStore if version == FORMAT else _MIGRATIONS[version + 1].Adapter
    return kind(shards, worker)


def migrate_fleet(job: Job, store: RedisStore, worker: str) -> RedisStore:
    """Migrate the crawl and this one of its directories, and return a store to write to.

    Of several workers that start together, one migrates the crawl while the others wait for it.
    """
    shards = store.shards
    with ExitStack() as stack, shards.errors():
        if _progress(shards)[0] < FORMAT:
            if job.exists():
                stack.enter_context(locked_for_migration(job))
            _check_stopped(job, store)
        migrate_job(job)
        while _progress(shards)[0] < FORMAT:
            lock = shards.client.lock(f"{shards.shared_key}:migration", LOCK_TIME)
            # A process that stalls loses the lock, and must then look again at what is left.
            with suppress(LockNotOwnedError), lock:
                _migrate_keys(shards, lock)
    return RedisStore(shards, worker)


def _progress(shards: Shards) -> tuple[int, int]:
    """Return the format that the keys have, and how many steps of the next one are done."""
    stated, migrating = shards.ask([("HMGET", shards.shared_key, "format", "migrating")])[0]
    version = check_format(int(stated or 1), f"The crawl {shards.crawl_id}")
    version, done = map(int, migrating.split()) if migrating else (version, 0)
    return version, done


def _check_stopped(job: Job, store: RedisStore) -> None:
    """Raise UserError if a worker of an older release is running, or was until just now."""
    places = [member.place for member in roster.running(store) if member.place != job.place]
    # The workers on the roster are new ones if another process has finished the migration.
    if places and _progress(store.shards)[0] < FORMAT:
        raise UserError(
            f"The crawl {store.shards.crawl_id!r} must be migrated to format {FORMAT}, but an "
            f"older release is still working on it in {', '.join(places)}. Stop those workers "
            "with Ctrl-C, upgrade them, and try again. One that was killed counts as running for "
            "ten seconds."
        )


def _migrate_keys(shards: Shards, lock: Lock) -> None:
    """Run the steps that are left on the way to the next format."""
    version, done = _progress(shards)
    if version == FORMAT:
        return
    logger.info("Migrating the crawl %s to format %d.", shards.crawl_id, version + 1)
    for number, step in enumerate(_MIGRATIONS[version + 1].STEPS[done:], done):
        lock.reacquire()
        progress = {"format": version + 1, "migrating": f"{version} {number}"}
        shards.client.hset(shards.shared_key, mapping=progress)
        for _ in step(shards):
            lock.reacquire()
    shards.client.hdel(shards.shared_key, "migrating")
