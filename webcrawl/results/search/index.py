"""A job's search index, which follows the catalogue."""

import fcntl
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import tantivy

from webcrawl.core.errors import UserError
from webcrawl.core.formats import FORMAT
from webcrawl.core.outcomes import Outcome, Role
from webcrawl.core.progress import Progress, tracked
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.results.search import fields
from webcrawl.results.search.state import IndexState

# Each version has a folder of its own, so an index of another release is never opened. Raise the
# last number when the schema or the analyzer changes.
_VERSION = f"{FORMAT}.1"
_BUILT = "built"
_DAMAGE = (ValueError, sqlite3.DatabaseError)  # All of tantivy's errors are ValueErrors.
_HEAP = 128_000_000
_MAIN_LANGUAGE = """
    SELECT language FROM (SELECT language FROM visits WHERE language NOT NULL LIMIT 5000)
    GROUP BY language ORDER BY count(*) DESC, language LIMIT 1
"""


class Index:
    """The index, which stems by the commonest language among the job's first pages.

    Opening it brings it up to date, unless `progress` is None, in which case it is only read.
    """

    def __init__(self, job: Job, catalogue: Catalogue, progress: Progress | None) -> None:
        self.job = job
        self.catalogue = catalogue
        self._folder = job.search_dir / _VERSION
        if progress is None:
            self._open()
            return
        with _only_writer(job.search_dir):
            try:
                self._open()
            except _DAMAGE:
                self._open(anew=True)
            self._catch_up(progress)

    @classmethod
    def as_it_is(cls, job: Job, catalogue: Catalogue) -> Self | None:
        """Open the index without updating it, or return None if it has yet to be built."""
        with suppress(OSError, *_DAMAGE):
            if (job.search_dir / _VERSION / _BUILT).exists():
                return cls(job, catalogue, None)
        return None

    def sources(self, key: str, most: int) -> list[str]:
        """Return the URLs of the pages that link to a key."""
        visits = json.dumps(self.state.linking_visits(key, most))
        sql = "SELECT url FROM visits WHERE id IN (SELECT value FROM json_each(?))"
        return [url for (url,) in self.catalogue.tuples(sql, visits)]

    def close(self) -> None:
        self.state.close()

    def _open(self, *, anew: bool = False, language: str | None = None) -> None:
        pages, state = self._folder / "pages", self._folder / "state.sqlite"
        if anew or not (state.exists() and (pages / "meta.json").exists()):
            shutil.rmtree(self._folder, ignore_errors=True)
        pages.mkdir(parents=True, exist_ok=True)
        self.state = IndexState(state)
        self._language = language or self.state.language or self._main_language()
        self.analyzer = fields.analyzer(self._language)
        self.engine = tantivy.Index(fields.schema(), str(pages))
        self.engine.config_reader("manual")
        self.engine.register_tokenizer(fields.ANALYZER, self.analyzer)

    def _main_language(self) -> str:
        return str(next(self.catalogue.tuples(_MAIN_LANGUAGE), ["en"])[0])

    def _catch_up(self, progress: Progress) -> None:
        if self.state.is_behind(self.catalogue):
            language = self._main_language()
            if language != self._language or self.state.is_ahead(self.catalogue):
                self.state.close()
                self._open(anew=True, language=language)
            self.state.read_changes(self.catalogue, language, progress)
            self.state.rerank_if_due(self.catalogue, progress)
            self._write(progress)
        self.engine.reload()
        (self._folder / _BUILT).touch()

    def _write(self, progress: Progress) -> None:
        keys, count = self.state.stale()
        if count:
            is_empty, writer = not self.engine.searcher().num_docs, self.engine.writer(_HEAP, 2)
            for key in tracked(keys, progress, "indexing", count):
                if not is_empty:
                    writer.delete_documents_by_term("key", key)
                if (document := self._document(key)) is not None:
                    writer.add_document(document)
            writer.commit()
            writer.wait_merging_threads()
            self.state.note_indexed()

    def _document(self, key: str) -> tantivy.Document | None:
        """Return the entry of a stored page, or of an unfetched one that has anchor text."""
        if (page := searchable(self.catalogue, key)) is None:
            return None
        anchors = self.state.anchors(key)
        url = page.get("url") or (anchors[0][1] if anchors else None)
        return fields.document(key, url, [text for text, _ in anchors], page) if url else None


def searchable(catalogue: Catalogue, key: str) -> Row | None:
    """Return a stored page's state, an empty row for a page that was never requested, or None.

    Any other page that was requested is left out of a search, since it may have said noindex.
    """
    state = catalogue.state(key)
    if state is None or (not state["visit"] and state["outcome"] != Outcome.FAILED):
        return {}
    return state if state["role"] == Role.PAGE and state["outcome"] == Outcome.STORED else None


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"The search index in {folder} could not be written: {error}. It is safe to delete."
        ) from None
