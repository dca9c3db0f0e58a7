"""Reading a job from a program."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from webcrawl.api.pages import Page
from webcrawl.core.outcomes import Outcome
from webcrawl.repository.catalogue import Row
from webcrawl.repository.page import exported
from webcrawl.results.commands import Commands
from webcrawl.results.exports.markdown import with_markdown
from webcrawl.results.option_types import whole_url
from webcrawl.results.query import Query, open_job
from webcrawl.results.summary import as_object


class Job:
    """A job directory. It may be read while a crawl runs in it, and holds no file open."""

    def __init__(
        self, path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._job = open_job(self.path)
        self._settings = dict(settings or {})

    def __repr__(self) -> str:
        return f"webcrawl.open({str(self.path)!r})"

    def pages(self) -> Iterator[Page]:
        """Yield the pages that `webcrawl export` has, as they are when the first is yielded."""
        with closing(Query(self._job)) as query, query.as_of(None):
            yield from self._pages(query.catalogue.pages(Outcome.STORED), query)

    def page(self, url: str) -> Page | None:
        """Return what a URL or its redirects gave, or None if the crawl has not come across it."""
        with closing(Query(self._job)) as query:
            state = query.catalogue.end_of_redirects(query.catalogue.key_of(whole_url(url)))
            return list(self._pages([state], query))[-1] if state else None

    def status(self) -> dict[str, Any]:
        """Return what `webcrawl status --format json` prints, with the warnings."""
        with closing(Query(self._job, self._settings)) as query:
            return as_object(query.status(), Commands(self._job))

    def _pages(self, states: Iterable[Row], query: Query) -> Iterator[Page]:
        for row in with_markdown(states, self._job, query.catalogue):
            yield Page(**exported(row), markdown=row["markdown"])


def open(path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None) -> Job:  # noqa: A001
    """Return an existing job. `settings` may give the password of its Redis, in REDIS_URL."""
    return Job(path, settings)
