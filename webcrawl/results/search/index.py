"""A job's search index, which follows the catalogue."""

import fcntl
import json
import secrets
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

# An index lies in a folder whose name begins with its version. Raise the last number when the
# schema or the analyzer changes. A new index gets a new folder, and the old one answers meanwhile.
_VERSION = f"{FORMAT}.2"
_BUILT = "built"
_DAMAGE = (ValueError, sqlite3.DatabaseError)  # All of tantivy's errors are ValueErrors.
_HEAP = 128_000_000
_MOST_VARIANTS = 500
_NEAR_DUPLICATES = f"""
    SELECT urls.key, title, text FROM urls JOIN visits ON id = visit
    WHERE urls.duplicate_of = ? AND urls.reason = 'near_duplicate' LIMIT {_MOST_VARIANTS}
"""
_MAIN_LANGUAGE = """
    SELECT language FROM (SELECT language FROM visits WHERE language NOT NULL LIMIT 5000)
    GROUP BY language ORDER BY count(*) DESC, language LIMIT 1
"""


class Index:
    """The index, which stems by the commonest language among the job's first pages."""

    def __init__(
        self, job: Job, catalogue: Catalogue, folder: Path, language: str | None = None
    ) -> None:
        """Open the index in a folder. With a `language`, make an empty one."""
        self.job = job
        self.catalogue = catalogue
        self.is_of_this_version = folder.name.startswith(f"{_VERSION}-")
        self._folder, pages = folder, folder / "pages"
        if language:
            pages.mkdir(parents=True)
            self.engine = tantivy.Index(fields.schema(), str(pages))
        else:
            self.engine = tantivy.Index.open(str(pages))
        self.state = IndexState(folder, is_new=bool(language))
        self._language = language or self.state.language or _main_language(catalogue)
        self.analyzer = fields.analyzer(self._language)
        self.engine.config_reader("manual")
        self.engine.register_tokenizer(fields.ANALYZER, self.analyzer)
        self.engine.register_tokenizer(fields.SPELLINGS, fields.spellings())

    @classmethod
    def as_it_is(cls, job: Job, catalogue: Catalogue) -> Self | None:
        """Open the latest index that was built, of any version, or return None if there is none."""
        for _ in range(2):  # A new index may replace the old one at this moment.
            with suppress(OSError, *_DAMAGE):
                marks = job.search_dir.glob(f"*/{_BUILT}")
                latest = max(marks, key=lambda mark: mark.stat().st_mtime_ns)
                return cls(job, catalogue, latest.parent)
        return None

    @classmethod
    def up_to_date(cls, job: Job, catalogue: Catalogue, progress: Progress) -> Self:
        """Return the index once it has caught up with the catalogue.

        While another process builds a new one, return the old one, whose `is_behind` says so.
        """
        if _is_being_written(job.search_dir) and (old := cls.as_it_is(job, catalogue)):
            if not old._can_catch_up():
                return old
            old.close()
        with _only_writer(job.search_dir):
            index = cls.as_it_is(job, catalogue)
            if index is None or not index._can_catch_up():
                if index:
                    index.close()
                folder = job.search_dir / f"{_VERSION}-{secrets.token_hex(4)}"
                index = cls(job, catalogue, folder, _main_language(catalogue))
            index._catch_up(progress)
            for other in job.search_dir.iterdir():
                if other.is_dir() and other != index._folder:
                    shutil.rmtree(other, ignore_errors=True)
        return index

    @property
    def is_behind(self) -> bool:
        return not self.is_of_this_version or self.state.is_behind(self.catalogue)

    def sources(self, key: str, most: int) -> list[str]:
        """Return the URLs of the pages that link to a key."""
        visits = json.dumps(self.state.linking_visits(key, most))
        sql = "SELECT url FROM visits WHERE id IN (SELECT value FROM json_each(?))"
        return [url for (url,) in self.catalogue.tuples(sql, visits)]

    def close(self) -> None:
        self.state.close()

    def _can_catch_up(self) -> bool:
        is_of_use = self.is_of_this_version and not self.state.is_ahead(self.catalogue)
        return is_of_use and not (
            self.is_behind and _main_language(self.catalogue) != self._language
        )

    def _catch_up(self, progress: Progress) -> None:
        if self.is_behind:
            self.state.read_changes(self.catalogue, self._language, progress)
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
        variants = dict(self._variants(page)) if page else {}
        texts = [text for text, _ in anchors]
        return fields.document(key, url, texts, page, variants) if url else None

    def _variants(self, page: Row) -> Iterator[tuple[str, str]]:
        """Yield the key of each near duplicate, and its lines that no page before it has."""
        known: set[str] = set()
        for copy in self.catalogue.select(_NEAR_DUPLICATES, page["url"]):
            known = known or set(_lines_of(page))
            if own := [line for line in _lines_of(copy) if line not in known]:
                known.update(own)
                yield copy["key"], "\n".join(own)


def _lines_of(page: Row) -> list[str]:
    return f"{page['title'] or ''}\n{page['text'] or ''}".split("\n")


def _main_language(catalogue: Catalogue) -> str:
    return str(next(catalogue.tuples(_MAIN_LANGUAGE), ["en"])[0])


def searchable(catalogue: Catalogue, key: str) -> Row | None:
    """Return a stored page's state, an empty row for a page that was never requested, or None.

    Any other page that was requested is left out of a search, since it may have said noindex.
    """
    state = catalogue.state(key)
    if state is None or (not state["visit"] and state["outcome"] != Outcome.FAILED):
        return {}
    return state if state["role"] == Role.PAGE and state["outcome"] == Outcome.STORED else None


def _is_being_written(folder: Path) -> bool:
    with suppress(FileNotFoundError), (folder / "lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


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
