"""Joining workers' directories or their storage into one job. A later merge copies what is new."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.frontier.contract import State
from webcrawl.frontier.controls import SECTION, standing
from webcrawl.frontier.roster import Member
from webcrawl.repository.agreement import measure_of
from webcrawl.repository.catalogue import PARTIAL, Catalogue, open_catalogue
from webcrawl.repository.controls import keep_controls, latest_controls
from webcrawl.repository.copying import REFUSAL_COLUMNS, add_records, add_visits
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.maintenance.jobs import (
    check_catalogues,
    common_manifest,
    known_workers,
    not_among,
)
from webcrawl.repository.maintenance.refill import refill
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.originals import reclassify_all
from webcrawl.repository.reading import open_to_read
from webcrawl.repository.storage.receiving import latest_news, publishers, receive
from webcrawl.repository.storage.storage import Storage
from webcrawl.repository.stores import new_sqlite_store, open_store

_OF_THE_FLEET = ("REDIS_", "AWS_", "WEBCRAWL_STORAGE")  # A merged job needs no such setting.


class Merged(NamedTuple):
    visits: int  # This many were new.
    workers: int
    left_out: list[Member]
    queued: int | None  # This is None if only the fleet's Redis knows.


def merge(sources: Sequence[Job], target: Job) -> Merged:
    """Merge workers' directories, in which they may still be running."""
    for source in sources:
        if source.manifest().merged:
            raise UserError(f"{source.path} is a merged job. Name the workers' own directories.")
    _check_target(target)
    check_catalogues([*sources, target] if target.exists() else sources)
    manifest = merged_manifest(sources, target)
    with _opened(target) as db:
        target.save(manifest)
        taken = [_take(source, target, db) for source in sources]
        queued = conclude(sources, target, db, manifest, ending=taken[-1][1])
    return Merged(sum(count for count, _ in taken), len(sources), left_out(sources), queued)


def merge_storage(storage: Storage, target: Job) -> Merged:
    """Merge what the workers have published, with no need for them or for their Redis."""
    _check_target(target)
    with storage.explained():
        crawl_id = published_crawl(storage)
        if target.exists() and target.manifest().crawl_id != crawl_id:
            raise UserError(
                f"{target.path} belongs to the crawl {target.manifest().crawl_id!r}, and the "
                f"storage to {crawl_id!r}. Merge into a new directory."
            )
        if not target.exists() and target.catalogue_path.exists():
            _check_was_interrupted(target)
        with _opened(target) as db:
            count, sources = take_published(storage, target, db)
            target.save(manifest := merged_manifest(sources, target))
            queued = conclude(sources, target, db, manifest, ending=latest_news(db)[1])
    return Merged(count, len(sources), left_out(sources), queued)


def published_crawl(storage: Storage) -> str:
    if (label := storage.label()) is None:
        raise UserError(
            f"{storage.location} holds no crawl: it has no storage.json. Name the place that the "
            "workers have in WEBCRAWL_STORAGE."
        )
    return label.crawl_id


def take_published(storage: Storage, target: Job, db: Database) -> tuple[int, list[Job]]:
    """Copy the new pieces, and return the number of new visits and the jobs that published."""
    target.publishers_dir.mkdir(exist_ok=True)
    count = receive(storage, target, db)
    if count and latest_news(db)[1]:  # The crawl may have ended while the first series were read.
        count += receive(storage, target, db)
    if not (sources := publishers(target, db)):
        raise UserError(f"No worker has published anything to {storage.location} yet.")
    return count, sources


def _check_target(target: Job) -> None:
    if target.exists() and not target.manifest().merged:
        raise UserError(f"{target.path} is a job of its own. Merge into a new directory.")


def _check_was_interrupted(target: Job) -> None:
    if not target.publishers_dir.exists():
        raise UserError(f"{target.path} holds a part of another job. Merge into a new directory.")


@contextmanager
def _opened(target: Job) -> Iterator[Database]:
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
) -> int | None:
    """Work out the duplicates and the queue afresh, and return the queue's length, if known."""
    _take_classifier(sources, target)
    with new_sqlite_store(target) as store, closing(Catalogue(target.catalogue_path)) as catalogue:
        with db.transaction():
            reclassify_all(db, store.index, measure_of(manifest))
        refill(store, [catalogue], manifest)
        store.set_crawl_state({SECTION: _controls_of(sources, target)})
        keep_controls(target, store)
        queued = store.tally().queued
    is_known = _knows_what_is_left(sources, manifest, ending)
    db.execute("UPDATE progress SET ending = ?", "merged" if is_known else PARTIAL)
    return queued if is_known else None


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
    workers = known_workers(sources)
    if manifest.follows_links and not any(member.fed for member in workers):
        return True
    return (workers[-1].ending if workers else ending) == "complete" and not left_out(sources)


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


def _take(source: Job, target: Job, db: Database) -> tuple[int, str | None]:
    """Copy a worker's new records, and then one snapshot of its catalogue, in one transaction.

    Return the number of new visits, and how the worker's latest start ended.
    """
    manifest = source.manifest()
    with closing(open_to_read(source.catalogue_path)) as theirs, db.transaction():
        theirs.execute("BEGIN")
        _check_same_history(source, theirs, db, manifest.worker)
        for name, length in theirs.rows("name, length", "warc_files WHERE length"):
            if length > (db.value("SELECT length FROM warc_files WHERE name = ?", name) or 0):
                _take_records(source.warc_dir / Path(name).name, length, target, db)
        workers = [*manifest.formerly, manifest.worker]
        count = sum(_take_visits(theirs, db, worker) for worker in workers)
        refusals = f"SELECT {REFUSAL_COLUMNS} FROM urls WHERE visit IS NULL"
        for rows in batches(theirs.execute(refusals)):
            db.insert("refuse", rows)
        for rows in batches(theirs.execute("SELECT * FROM yields")):
            db.insert("yields", rows)
        db.insert("runs", theirs.rows("number, mode, started_at", "runs"))
        seconds, ending = theirs.execute("SELECT * FROM progress").fetchone()
        db.execute("UPDATE progress SET seconds = max(seconds, ?)", seconds)
    return count, ending


def _take_records(path: Path, length: int, target: Job, db: Database) -> None:
    try:
        with path.open("rb") as file:
            add_records(target, db, path.name, file, 0, length)
    except EOFError:
        raise UserError(f"{path} is shorter than its catalogue says. Restore it.") from None


def _take_classifier(sources: Sequence[Job], target: Job) -> None:
    """Copy the latest link classifier, which knows the most because workers pool theirs."""
    if paths := [job.classifier_path for job in sources if job.classifier_path.exists()]:
        latest = max(paths, key=lambda path: path.stat().st_mtime)
        write_whole(target.classifier_path, latest.read_text())


def _check_same_history(source: Job, theirs: Database, db: Database, worker: str) -> None:
    if last := db.value("SELECT visits FROM merged WHERE worker = ?", worker):
        visit = theirs.execute("SELECT key, fetched_at FROM visits WHERE id = ?", last).fetchone()
        is_merged = "SELECT 1 FROM visits WHERE (key, fetched_at) = (?, ?)"
        if not (visit and db.value(is_merged, *visit)):
            raise UserError(
                f"{source.path} is older than what was merged of it, or a copy that has gone its "
                "own way. Merge into a new directory."
            )


def _take_visits(theirs: Database, db: Database, worker: str) -> int:
    last, count = db.value("SELECT visits FROM merged WHERE worker = ?", worker) or 0, 0
    sql = "SELECT * FROM visits WHERE id > ? AND worker = ? ORDER BY id"
    cursor = theirs.execute(sql, last, worker)
    columns = [column[0] for column in cursor.description[1:]]
    while rows := cursor.fetchmany(100):
        count += add_visits(db, columns, [row[1:] for row in rows])
        last = rows[-1][0]
    db.execute("REPLACE INTO merged VALUES (?, ?)", worker, last)
    return count
