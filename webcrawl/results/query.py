"""One reading of a job, such as a report, a search or an export."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from webcrawl.core.errors import UserError
from webcrawl.core.terminal import printable
from webcrawl.frontier.contract import Store
from webcrawl.options import values
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.repository.originals import reclassify_all, scratch_index
from webcrawl.repository.storage.storage import Storage, is_storage
from webcrawl.repository.stores import open_store
from webcrawl.results import tables
from webcrawl.results.meter import Meter
from webcrawl.results.status import Status, read_status
from webcrawl.urls.resolve import allow_schemes
from webcrawl.urls.seeds import without_passwords


def open_source(place: str, settings: Mapping[str, Any]) -> Job:
    """Return a job directory, or the mirror of a shared storage, brought up to date."""
    if storage := storage_at(place, settings):
        from webcrawl.repository.maintenance.mirror import mirror_of

        return open_job(mirror_of(storage, settings).path)
    return open_job(Path(place))


def storage_at(place: str, settings: Mapping[str, Any]) -> Storage | None:
    if "://" not in place and (Job(Path(place)).exists() or not is_storage(Path(place))):
        return None
    try:
        return Storage(values.storage(place), settings)
    except ValueError as error:
        raise UserError(f"{without_passwords(place)} is no job and no storage. {error}") from None


def open_job(path: Path) -> Job:
    """Return an existing job, and let this process resolve URLs of the schemes that it crawled."""
    job = Job(path)
    allow_schemes(job.manifest().schemes)
    return job


@dataclass
class Query:
    """The job that is read, and where the results go. Connections are opened when first used.

    Rows go to `output`, or else to standard output. Progress and remarks go to standard error.
    """

    job: Job
    settings: Mapping[str, str] = field(default_factory=dict)  # The user gave these.
    form: str = "table"
    output: Path | None = None
    meter: Meter = field(default_factory=Meter)

    @classmethod
    def for_writing(cls, job: Job, settings: Mapping[str, str]) -> Self:
        """Return a query whose store may be changed. An older job is migrated first."""
        if (upstream := job.upstream()) and not upstream.has_redis:
            raise UserError(
                f"The controls reach a crawl only through its Redis, and that of {job.name} does "
                "not answer from here, or it has none. Name a worker's job directory."
            )
        query = cls(job, settings)
        query.store = open_store(job, settings, write=True)
        return query

    @cached_property
    def catalogue(self) -> Catalogue:
        if not ((path := self.job.catalogue_path).exists() and path.stat().st_size):
            self.job.check_whole()
        return Catalogue(self.job.catalogue_path)

    @cached_property
    def store(self) -> Store:
        return open_store(self.job, self.settings)

    def close(self) -> None:
        for name in vars(self).keys() & {"catalogue", "store"}:
            vars(self).pop(name).close()

    def tuning(self) -> Tuning:
        """Return the settings that the job was crawled with, overridden by the given ones."""
        return Tuning.from_settings(self.job.manifest().in_force | dict(self.settings))

    def frontier(self) -> Store | None:
        """Open the frontier, or return None if its Redis is gone. The directory is still useful."""
        try:
            return self.store
        except UserError as error:
            # A complete crawl has nothing queued, and may have been deleted from Redis on purpose.
            if self.catalogue.progress()[1] != "complete":
                self.say(f"warning: showing the job directory alone. {error}")
            return None

    def status(self) -> Status:
        return read_status(self.job, self.catalogue, self.frontier(), running=self.job.is_running())

    @contextmanager
    def as_of(self, at: str | None) -> Iterator[None]:
        """Hold the catalogue still for the block, as it was at that time or else as it is now.

        The log of visits does not record when a duplicate was reclassified, so for an earlier time
        the duplicates are classified again.
        """
        measure = Similarity.of(Tuning.from_settings(self.job.manifest().in_force))
        with self.catalogue.snapshot():
            if at:
                with scratch_index() as index:
                    reclassify_all(self.catalogue.rewind_to(at), index, measure)
            yield

    def write(self, columns: Sequence[str], rows: Iterable[Row], block: str = "") -> None:
        """Write rows in the chosen format. A table shows the column `block` under each row."""
        self.write_sections(tables.Section(columns, rows, block=block))

    def write_sections(self, *sections: tables.Section) -> None:
        if self.output is None:
            self.meter.clear()
        tables.write(sections, self.form, self.output)

    def say(self, text: str) -> None:
        """Print a remark, such as a total or a warning."""
        self.meter.clear()
        print(printable(text), file=sys.stderr)

    def warn_if_incomplete(self, text: str) -> None:
        if self.catalogue.progress()[1] not in ("complete", "merged"):
            self.say(f"warning: {text}")

    def note_other_workers(self) -> None:
        roster = self.job.roster_path
        if roster.exists() and len(json.loads(roster.read_bytes())) > 1:
            self.say(
                "note: other workers' pages are in their own directories, which `merge` joins."
            )
