"""Examining the pages of a large job in several processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

from webcrawl.core.containers import batches
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit.reading import Examined, examine
from webcrawl.results.audit.targets import Targets
from webcrawl.results.query import Query, open_job

_BATCH = 100

_given: tuple[Query, Targets]  # Each of those processes has these.


def examine_in_processes(
    visits: Iterable[Row], count: int, job: Path, targets: Targets
) -> Iterator[Examined]:
    context = multiprocessing.get_context("spawn")  # A fork would share SQLite's connections.
    waiting: deque[Future[list[Examined]]] = deque()
    with ProcessPoolExecutor(count, context, _prepare, (job, targets)) as pool:
        for batch in batches(visits, _BATCH):
            waiting.append(pool.submit(_examine_all, batch))
            if len(waiting) > 2 * count:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()


def _prepare(job: Path, targets: Targets) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _given
    _given = Query(open_job(job)), targets
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _examine_all(visits: list[Row]) -> list[Examined]:
    return [examine(visit, *_given) for visit in visits]
