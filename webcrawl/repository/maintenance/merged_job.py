"""The job that a merge makes, whether of workers' directories or of their storage."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.frontier.contract import State
from webcrawl.frontier.controls import SECTION, standing
from webcrawl.frontier.roster import Member
from webcrawl.repository.agreement import measure_of
from webcrawl.repository.catalogue import PARTIAL, Catalogue, open_catalogue
from webcrawl.repository.controls import keep_controls, latest_controls
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.maintenance.jobs import (
    common_manifest,
    known_workers,
    last_ending,
    not_among,
)
from webcrawl.repository.maintenance.refill import refill, reopen_run
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.originals import reclassify_all
from webcrawl.repository.stores import new_sqlite_store, open_store

_OF_THE_FLEET = ("REDIS_", "AWS_", "WEBCRAWL_STORAGE")  # A merged job needs no such setting.


class Left(NamedTuple):
    """What a merged crawl has still to do."""

    queued: int | None  # This is None if only the fleet's Redis knows.
    is_refreshing: bool


class Merged(NamedTuple):
    visits: int  # This many were new.
    workers: int
    left_out: list[Member]
    left: Left


def check_target(target: Job) -> None:
    if target.exists() and not target.manifest().merged:
        raise UserError(f"{target.path} is a job of its own. Merge into a new directory.")


@contextmanager
def opened(target: Job) -> Iterator[Database]:
    try:
        with target.locked():
            migrate_job(target, skip=[target.frontier_path])
            target.warc_dir.mkdir(exist_ok=True)
            with closing(open_catalogue(target.catalogue_path)) as db:
                db.execute("UPDATE progress SET ending = ?", PARTIAL)
                yield db
    except OSError as error:
        raise UserError(f"The merge stopped: {error}. Mend the cause, and run it again.") from None


def conclude(
    sources: Sequence[Job], target: Job, db: Database, manifest: Manifest, ending: str | None
) -> Left:
    """Work out the duplicates and the queue afresh."""
    _take_classifier(sources, target)
    with new_sqlite_store(target) as store, closing(Catalogue(target.catalogue_path)) as catalogue:
        with db.transaction():
            reclassify_all(db, store.index, measure_of(manifest))
        refill(store, [catalogue], manifest)
        is_refreshing = reopen_run(store, ending := last_ending(sources, ending))
        store.set_crawl_state({SECTION: _controls_of(sources, target)})
        keep_controls(target, store)
        queued = store.tally().queued
    is_known = _knows_what_is_left(sources, manifest, ending)
    db.execute("UPDATE progress SET ending = ?", "merged" if is_known else PARTIAL)
    return Left(queued if is_known else None, is_refreshing)


def _controls_of(sources: Sequence[Job], target: Job) -> State:
    """Return the newest controls. A job of format 1 has them only in its frontier."""
    jobs, [first, *_] = [*sources, target], sources
    if any(job.controls_path.exists() for job in jobs) or not first.frontier_path.exists():
        return latest_controls(jobs)
    with closing(open_store(first, {})) as store:
        return standing(store)


def left_out(sources: Sequence[Job]) -> list[Member]:
    return not_among(sources, known_workers(sources))


def _knows_what_is_left(sources: Sequence[Job], manifest: Manifest, ending: str | None) -> bool:
    """Return whether the merged queue is complete. No catalogue shows fed URLs or own requests."""
    if manifest.follows_links and not any(member.fed for member in known_workers(sources)):
        return True
    return ending == "complete" and not left_out(sources)


def merged_manifest(sources: Sequence[Job], target: Job) -> Manifest:
    common = common_manifest([*sources, target] if target.exists() else sources)
    latest = common_manifest(sources)
    return replace(
        latest,
        worker=target.manifest().worker if target.exists() else secrets.token_hex(4),
        merged=True,
        options=latest.portable_options,
        seeds=common.seeds,
        found=common.found,
        settings={n: v for n, v in latest.settings.items() if not n.startswith(_OF_THE_FLEET)},
        in_force={n: v for n, v in latest.in_force.items() if not n.startswith(_OF_THE_FLEET)},
        secrets=[name for name in latest.secrets if not name.startswith(_OF_THE_FLEET)],
    )


def _take_classifier(sources: Sequence[Job], target: Job) -> None:
    """Copy the latest link classifier, which knows the most because workers pool theirs."""
    if paths := [job.classifier_path for job in sources if job.classifier_path.exists()]:
        latest = max(paths, key=lambda path: path.stat().st_mtime)
        write_whole(target.classifier_path, latest.read_text())
