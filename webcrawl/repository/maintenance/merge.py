"""Joining workers' directories into one job. A later merge copies what is new."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from webcrawl.core.containers import batches
from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.repository.copying import REFUSAL_COLUMNS, add_records, add_visits
from webcrawl.repository.job import Job
from webcrawl.repository.maintenance.jobs import check_catalogues
from webcrawl.repository.maintenance.merged_job import (
    Merged,
    check_target,
    conclude,
    left_out,
    merged_manifest,
    opened,
)
from webcrawl.repository.reading import open_to_read


def merge(sources: Sequence[Job], target: Job) -> Merged:
    """Merge workers' directories, in which they may still be running."""
    for source in sources:
        if source.manifest().merged:
            raise UserError(f"{source.path} is a merged job. Name the workers' own directories.")
    check_target(target)
    check_catalogues([*sources, target] if target.exists() else sources)
    manifest = merged_manifest(sources, target)
    with opened(target) as db:
        target.save(manifest)
        taken = [_take(source, target, db) for source in sources]
        left = conclude(sources, target, db, manifest, ending=taken[-1][1])
    return Merged(sum(count for count, _ in taken), len(sources), left_out(sources), left)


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
