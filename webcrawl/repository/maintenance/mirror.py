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
from webcrawl.frontier import roster
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.repository.agreement import measure_of
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job, Manifest, Upstream
from webcrawl.repository.maintenance.jobs import common_manifest, not_among
from webcrawl.repository.maintenance.merge_storage import label_of, take_published
from webcrawl.repository.maintenance.merged_job import conclude, merged_manifest
from webcrawl.repository.originals import reclassify_all, scratch_index
from webcrawl.repository.secrets import with_secrets
from webcrawl.repository.storage.receiving import has_piece, latest_news
from webcrawl.repository.storage.storage import Storage
from webcrawl.repository.stores import open_redis, redis_client

_SILENCE = 60.0  # Without Redis to ask, a crawl counts as running for this long after a piece.


def mirror_of(storage: Storage, settings: Mapping[str, Any]) -> Job:
    """Bring the storage's mirror up to date, and return it. Other commands may be reading it."""
    with storage.explained():
        identity = json.dumps([FORMAT, storage.location, label_of(storage)]).encode()
        job = Job(user_cache_path("webcrawl") / f"mirror-{xxhash.xxh3_64_hexdigest(identity)}")
        try:
            job.path.mkdir(0o700, parents=True, exist_ok=True)
            job.warc_dir.mkdir(exist_ok=True)
            with (job.path / "updating.lock").open("a") as lock:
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
    members = _roster_of(common_manifest(sources), settings)
    if lacking := _lacking(members or [], sources, db):  # They may have published in the meantime.
        _, sources = take_published(storage, job, db)
        lacking = _lacking(members or [], sources, db)
    manifest, is_live = merged_manifest(sources, job), members is not None
    published_at, ending = latest_news(db)
    upstream = Upstream(
        location=storage.location,
        pieces=db.value("SELECT sum(serial) FROM series"),
        has_redis=is_live,
        running_until=0.0 if is_live or ending else published_at + _SILENCE,
        lacking=lacking,
    )
    if upstream == job.upstream():
        return
    if is_live:
        manifest = _with_redis(manifest, common_manifest(sources))
        with scratch_index() as index, db.transaction():
            reclassify_all(db, index, measure_of(manifest))
    if is_live or conclude(sources, job, db, manifest, ending).queued is not None:
        db.execute("UPDATE progress SET ending = ?", ending)
    job.save(manifest)
    write_whole(job.upstream_path, json.dumps(upstream))


def _roster_of(fleet: Manifest, given: Mapping[str, Any]) -> list[roster.Member] | None:
    """Return the fleet's workers, if it has a Redis that answers and holds the crawl."""
    if not fleet.redis_url:
        return None
    try:
        with closing(redis_client(with_secrets(fleet, given, "REDIS_"))) as client:
            return roster.members(open_redis(client, fleet))
    except (UserError, StoreUnavailableError):
        return None


def _lacking(members: Sequence[roster.Member], sources: Sequence[Job], db: Database) -> list[str]:
    """Return the places of the workers whose finished pages are not all in the storage."""
    absent = not_among(sources, [one for one in members if one.pages and not one.published])
    behind = [one for one in members if one.published and not has_piece(db, *one.published)]
    return [member.place for member in absent + behind]


def _with_redis(manifest: Manifest, fleet: Manifest) -> Manifest:
    settings = {name: value for name, value in fleet.settings.items() if name.startswith("REDIS_")}
    secrets = [name for name in fleet.secrets if name.startswith("REDIS_")]
    return replace(
        manifest, settings=manifest.settings | settings, secrets=manifest.secrets + secrets
    )
