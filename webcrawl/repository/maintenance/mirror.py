"""A merge of a storage in the user's cache, through which the commands follow a crawl.

While the fleet's Redis answers, the mirror takes it for its frontier, so the status is the fleet's
own and the controls reach the workers. Otherwise it works the queue out, as any merge does.
"""

import fcntl
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import xxhash
from platformdirs import user_cache_path

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.core.formats import FORMAT
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.repository.agreement import measure_of
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job, Manifest, Origin
from webcrawl.repository.maintenance.jobs import common_manifest
from webcrawl.repository.maintenance.merge import (
    conclude,
    merged_manifest,
    published_crawl,
    take_published,
)
from webcrawl.repository.originals import reclassify_all, scratch_index
from webcrawl.repository.secrets import with_secrets
from webcrawl.repository.storage.receiving import latest_news
from webcrawl.repository.storage.storage import Storage
from webcrawl.repository.stores import open_redis, redis_client

_SILENCE = 60.0  # Without Redis to ask, a crawl counts as running for this long after a piece.


def mirror_of(storage: Storage, settings: Mapping[str, Any]) -> Job:
    """Bring the storage's mirror up to date, and return it. Other commands may be reading it."""
    with storage.explained():
        published_crawl(storage)
        identity = xxhash.xxh3_64_hexdigest(json.dumps([FORMAT, storage.label()]).encode())
        job = Job(user_cache_path("webcrawl") / f"mirror-{identity}")
        try:
            job.path.mkdir(0o700, parents=True, exist_ok=True)
            job.warc_dir.mkdir(exist_ok=True)
            with job.publishing_lock_path.open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                with closing(open_catalogue(job.catalogue_path)) as db:
                    _update(job, db, storage, settings)
        except OSError as error:
            raise UserError(
                f"The storage could not be copied to {job.path}: {error}. Mend the cause, or name "
                "another place in XDG_CACHE_HOME."
            ) from None
    return job


def _update(job: Job, db: Database, storage: Storage, settings: Mapping[str, Any]) -> None:
    _, sources = take_published(storage, job, db)
    manifest = merged_manifest(sources, job)
    if live := _with_redis(manifest, sources, settings):
        manifest = live
    published_at, ending = latest_news(db)
    running_until = 0.0 if live or ending else published_at + _SILENCE
    pieces = db.value("SELECT sum(serial) FROM series")
    origin = Origin(storage.location, pieces, bool(live), running_until)
    if origin == job.origin():
        return
    if live:
        with scratch_index() as index, db.transaction():
            reclassify_all(db, index, measure_of(manifest))
    if live or conclude(sources, job, db, manifest, ending) is not None:
        db.execute("UPDATE progress SET ending = ?", ending)
    job.save(manifest)
    write_whole(job.origin_path, json.dumps(origin))


def _with_redis(
    manifest: Manifest, sources: Sequence[Job], given: Mapping[str, Any]
) -> Manifest | None:
    """Return the manifest with the fleet's Redis in it, if that answers and holds the crawl."""
    fleet = common_manifest(sources)
    if not fleet.redis_url:
        return None
    settings = {name: value for name, value in fleet.settings.items() if name.startswith("REDIS_")}
    secrets = [name for name in fleet.secrets if name.startswith("REDIS_")]
    live = replace(
        manifest, settings=manifest.settings | settings, secrets=manifest.secrets + secrets
    )
    try:
        with closing(redis_client(with_secrets(live, given, "REDIS_"))) as client:
            open_redis(client, live)
    except (UserError, StoreUnavailableError):
        return None
    return live
