"""Reading archived pages again, on all cores."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from webcrawl.core.errors import UserError
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.fetch.messages import NotNowError
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.bodies import as_read
from webcrawl.repository.boilerplate import stored_boilerplate
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.worker.parsing.messages import Reading, Task
from webcrawl.worker.parsing.pool import Readers
from webcrawl.worker.plan import Plan

_AHEAD_PER_CORE = 16


def has_markup(visit: Row) -> bool:
    """Return whether the job holds the HTML that a visit's text came from."""
    is_html = visit["warc_file"] and visit["content_type"] in HTML_TYPES
    return bool(visit["markup"] or (is_html and 200 <= visit["status"] < 300))


def read_again(
    job: Job, catalogue: Catalogue, hosts: HostOptions, rows: Iterable[tuple[Row, Row | None]]
) -> Iterator[tuple[Row, Document | None]]:
    """Yield each row in order, with the document of the visit that comes with it.

    A visit whose record is lost, or which cannot be read, gives None.
    """
    cores, limit = os.cpu_count() or 1, Tuning.from_settings(job.manifest().settings).read_timeout

    repeats = stored_boilerplate(job)

    def task_for(visit: Row) -> Task | None:
        try:
            head, body = as_read(visit, job, catalogue)
        except UserError:
            return None
        options = hosts[visit["host"]]
        head.fields.pop("content-encoding", None)  # The body is unpacked already.
        task = Task(
            visit["url"], head, body, visit["key"], False, Similarity(), Plan.size_limit, limit
        )
        selectors = Selectors(
            options.content, options.drop, repeats.get(visit["host"], frozenset())
        )
        return task._replace(
            selectors=selectors, wants_document_alone=True, keeps_routes=options.keeps_routes
        )

    under_way: deque[tuple[Row, Future[Reading] | None]] = deque()

    def oldest() -> tuple[Row, Document | None]:
        row, future = under_way.popleft()
        document = future.result().document if future else None
        return row, document if document and document.content else None

    with _pool(cores) as submit:
        for row, visit in rows:
            task = task_for(visit) if visit else None
            under_way.append((row, submit(task) if task else None))
            while under_way and (len(under_way) > _AHEAD_PER_CORE * cores or not under_way[0][1]):
                yield oldest()
        while under_way:
            yield oldest()


@contextmanager
def _pool(size: int) -> Iterator[Callable[[Task], Future[Reading]]]:
    """Run the readers on a loop of their own, since the caller may have one that is running."""
    loop, readers = asyncio.new_event_loop(), Readers(size)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def close() -> None:
        readers.close(NotNowError("the reading is over"))
        await asyncio.sleep(0)

    try:
        yield lambda task: asyncio.run_coroutine_threadsafe(readers.read(task), loop)
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
