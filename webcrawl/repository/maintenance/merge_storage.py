"""Joining the pieces in a shared storage into one job. A later merge reads what is new."""

from webcrawl.core.database import Database
from webcrawl.core.errors import UserError
from webcrawl.repository.job import Job
from webcrawl.repository.maintenance.merged_job import (
    Merged,
    check_target,
    conclude,
    left_out,
    merged_manifest,
    opened,
)
from webcrawl.repository.storage.receiving import latest_news, publishers, receive
from webcrawl.repository.storage.storage import Label, Storage


def merge_storage(storage: Storage, target: Job) -> Merged:
    """Merge what the workers have published, with no need for them or for their Redis."""
    check_target(target)
    with storage.explained():
        _, crawl_id, token = label_of(storage)
        held = target.manifest() if target.exists() else None
        if held and (held.crawl_id, held.crawl_token) != (crawl_id, token):
            raise UserError(
                f"{target.path} belongs to another crawl than the storage does, though they may "
                "have the same name. Merge into a new directory."
            )
        if not target.exists() and target.catalogue_path.exists():
            _check_was_interrupted(target)
        with opened(target) as db:
            count, sources = take_published(storage, target, db)
            target.save(manifest := merged_manifest(sources, target))
            left = conclude(sources, target, db, manifest, ending=latest_news(db)[1])
    return Merged(count, len(sources), left_out(sources), left)


def label_of(storage: Storage) -> Label:
    if (label := storage.label()) is None:
        raise UserError(
            f"{storage.location} holds no crawl: it has no storage.json. Name the place that the "
            "workers have in WEBCRAWL_STORAGE."
        )
    return label


def take_published(storage: Storage, target: Job, db: Database) -> tuple[int, list[Job]]:
    """Copy the new pieces, and return the number of new visits and the jobs that published."""
    target.publishers_dir.mkdir(exist_ok=True)
    count = receive(storage, target, db)
    if count and latest_news(db)[1]:  # The crawl may have ended while the first series were read.
        count += receive(storage, target, db)
    if not (sources := publishers(target, db)):
        raise UserError(f"No worker has published anything to {storage.location} yet.")
    return count, sources


def _check_was_interrupted(target: Job) -> None:
    if not target.publishers_dir.exists():
        raise UserError(f"{target.path} holds a part of another job. Merge into a new directory.")
