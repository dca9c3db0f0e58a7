"""Joining workers' directories into one job. A later merge copies only what is new."""

import os
import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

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
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.links import unpack_links
from webcrawl.repository.maintenance.jobs import common_manifest, known_workers, not_among
from webcrawl.repository.maintenance.refill import refill
from webcrawl.repository.migrations.files import migrate_job
from webcrawl.repository.originals import reclassify_all
from webcrawl.repository.reading import open_to_read
from webcrawl.repository.rows import linked_hosts
from webcrawl.repository.stores import new_sqlite_store, open_store

_PIECE = 1024 * 1024


def merge(sources: Sequence[Job], target: Job) -> int:
    """Merge the sources, which may be running, and return the number of new visits."""
    manifest = _manifest_for(sources, target)
    try:
        with target.locked():
            migrate_job(target, skip=[target.frontier_path])
            with closing(open_catalogue(target.catalogue_path)) as db:
                return _merge(sources, target, db, manifest)
    except OSError as error:
        raise UserError(f"The merge stopped: {error}. Mend the cause, and run it again.") from None


def _merge(sources: Sequence[Job], target: Job, db: Database, manifest: Manifest) -> int:
    target.save(manifest)
    target.warc_dir.mkdir(exist_ok=True)
    db.execute("UPDATE progress SET ending = ?", PARTIAL)
    taken = [_take(source, target, db) for source in sources]
    _take_classifier(sources, target)
    with new_sqlite_store(target) as store, closing(Catalogue(target.catalogue_path)) as catalogue:
        with db.transaction():
            reclassify_all(db, store.index, measure_of(manifest))
        refill(store, [catalogue], manifest)
        store.set_crawl_state({SECTION: _controls_of(sources, target)})
        keep_controls(target, store)
    if _knows_what_is_left(sources, manifest, taken[-1][1]):
        db.execute("UPDATE progress SET ending = 'merged'")
    return sum(count for count, _ in taken)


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


def _manifest_for(sources: Sequence[Job], target: Job) -> Manifest:
    for source in sources:
        if source.manifest().merged:
            raise UserError(f"{source.path} is a merged job. Name the workers' own directories.")
    if target.exists() and not target.manifest().merged:
        raise UserError(f"{target.path} is a job of its own. Merge into a new directory.")
    common = common_manifest([*sources, target] if target.exists() else sources)
    latest = common_manifest(sources)
    return replace(
        latest,
        worker=target.manifest().worker if target.exists() else secrets.token_hex(4),
        merged=True,
        options=latest.portable_options,
        seeds=common.seeds,
        found=common.found,
        settings={n: v for n, v in latest.settings.items() if not n.startswith("REDIS_")},
        secrets=[name for name in latest.secrets if not name.startswith("REDIS_")],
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
            have = db.value("SELECT length FROM warc_files WHERE name = ?", name) or 0
            if length > have:
                _append(source.warc_dir / Path(name).name, target.warc_dir, have, length)
                db.execute("REPLACE INTO warc_files VALUES (?, ?)", name, length)
        workers = [*manifest.formerly, manifest.worker]
        count = sum(_take_visits(theirs, db, worker) for worker in workers)
        refusals = "key, url, role, outcome, reason, detail, depth, parent, entry"
        for rows in batches(theirs.execute(f"SELECT {refusals} FROM urls WHERE visit IS NULL")):
            db.insert("refuse", rows)
        for rows in batches(theirs.execute("SELECT * FROM yields")):
            db.insert("yields", rows)
        db.insert("runs", theirs.rows("number, mode, started_at", "runs"))
        seconds, ending = theirs.execute("SELECT * FROM progress").fetchone()
        db.execute("UPDATE progress SET seconds = max(seconds, ?)", seconds)
    return count, ending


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
    names = [column[0] for column in cursor.description]
    key, column, revisit = map(names.index, ("key", "links", "revisit"))
    while rows := cursor.fetchmany(100):
        db.insert(f"visits ({', '.join(names[1:])})", [row[1:] for row in rows])
        firsts = (row for row in rows if not row[revisit])
        linking = ((row[key], unpack_links(row[column], row[key])) for row in firsts)
        pages = ((source, {link.key for link in links}) for source, links in linking)
        db.insert("count_links", linked_hosts(pages))
        last, count = rows[-1][0], count + len(rows)
    db.execute("REPLACE INTO merged VALUES (?, ?)", worker, last)
    return count


def _append(source: Path, directory: Path, start: int, end: int) -> None:
    with source.open("rb") as reader, (directory / source.name).open("ab") as writer:
        writer.truncate(start)
        reader.seek(start)
        while start < end:
            if not (piece := reader.read(min(_PIECE, end - start))):
                raise UserError(f"{source} is shorter than its catalogue says. Restore it.")
            start += writer.write(piece)
        writer.flush()
        os.fsync(writer.fileno())
