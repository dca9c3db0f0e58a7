"""Writing to a job: archive records first, and then the catalogue rows that point to them."""

import json
import shutil
from collections.abc import Sequence
from contextlib import closing

from webcrawl.core.errors import UserError
from webcrawl.core.times import iso_time
from webcrawl.frontier.runs import Run
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.index import Index, Verdict
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.revisits.history import History
from webcrawl.repository import originals
from webcrawl.repository.archive import Archive, ToArchive
from webcrawl.repository.catalogue import Catalogue, open_catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.mismatches import reconcile
from webcrawl.repository.rows import insert_refusals, insert_visits
from webcrawl.repository.visit import Refusal, Visit, Yield


class Recorder:
    def __init__(self, job: Job, worker: str, process: str, tuning: Tuning) -> None:
        """The visits are recorded as the `worker`'s, and the files named after the `process`."""
        self._job = job
        self._min_free_space = tuning.min_free_space
        self._worker = worker
        self._db = open_catalogue(job.catalogue_path)
        self._archive = Archive(job.warc_dir, self._db, process, tuning.warc_size)

    def reconcile(self) -> None:
        """Set aside what was written and never committed. No process may be writing meanwhile."""
        with closing(Catalogue(self._job.catalogue_path)) as catalogue:
            reconcile(self._job, self._db, catalogue)

    def write(
        self, visits: Sequence[Visit], refusals: Sequence[Refusal], items: Sequence[Yield]
    ) -> None:
        """Write a batch. It is all on the disk if this returns, and none counts if this raises."""
        self.check_space(sum(len(visit.exchange.body) for visit in visits if visit.exchange))
        captures = [
            ToArchive(
                v.exchange,
                self._confirmed(v),
                (v.entry.url, v.screenshot) if v.screenshot else None,
            )
            for v in visits
            if v.exchange
        ]
        placements = iter(self._archive.write(captures))
        placed = [(visit, next(placements) if visit.exchange else None) for visit in visits]
        with self._db.transaction():
            self._archive.commit()
            insert_refusals(self._db, refusals)
            insert_visits(self._db, placed, self._worker)
            self._db.insert("yields", items)
        self._job.note_committed(self._db.value("SELECT coalesce(max(id), 0) FROM visits"))

    def _confirmed(self, visit: Visit) -> str | None:
        """Return the digest of the payload that a 304 stands for, if this directory holds it."""
        if visit.status != 304 or not (visit.history and visit.history.validators):
            return None
        sql = "SELECT payload_digest, past FROM urls JOIN visits ON id = visit WHERE urls.key = ?"
        for digest, history in self._db.execute(sql, visit.entry.key):
            theirs = history and History.of(json.loads(history)).validators
            if theirs and theirs.body == visit.history.validators.body:
                return str(digest)
        return None

    def orphans(self, urls: Sequence[str], keys: Sequence[str], measure: Similarity) -> list[str]:
        return originals.orphans(self._db, urls, keys, measure)

    def merge_copies(self, index: Index, measure: Similarity, after: int) -> int:
        return originals.merge_copies(self._db, index, measure, after)

    def record_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        with self._db.transaction():
            originals.record_verdicts(self._db, verdicts)

    def record_run(self, run: Run) -> None:
        self._db.insert("runs", [(run.number, run.mode, iso_time(run.started))])

    def check_space(self, needed: int = 0) -> None:
        if (free := max(shutil.disk_usage(self._job.path).free - needed, 0)) < self._min_free_space:
            raise UserError(
                f"The disk that holds {self._job.path} is nearly full: {free / 1e6:,.0f} MB are "
                "to spare, which is less than WEBCRAWL_MIN_FREE_SPACE. The crawl is paused and "
                "nothing is lost: make room, and resume."
            )

    def record_progress(self, seconds: float, ending: str | None) -> None:
        self._db.execute("UPDATE progress SET seconds = ?, ending = ?", seconds, ending)

    def close(self) -> None:
        self._archive.close()
        self._db.close()
