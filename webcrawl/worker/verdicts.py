"""Asking the duplicate index about many pages in one round trip."""

import asyncio

from webcrawl.policy.duplicates.index import DuplicateClassifier, Match, Original
from webcrawl.worker.executor import StoreExecutor


class Verdicts:
    """Pages that arrive while the index is busy go together in the next batch."""

    def __init__(self, classifier: DuplicateClassifier, executor: StoreExecutor) -> None:
        self._classifier = classifier
        self._executor = executor
        self._waiting: list[tuple[Original, asyncio.Future[Match | None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def original_for(self, page: Original) -> Match | None:
        """Return the page's match. Without one, the page is an original from now on."""
        verdict: asyncio.Future[Match | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((page, verdict))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await verdict

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            pages = [page for page, _ in batch]
            try:
                matches = await self._executor.call(self._classifier.classify, pages)
            except Exception as error:
                for _, verdict in batch:
                    verdict.set_exception(error)
            else:
                for (_, verdict), match in zip(batch, matches, strict=True):
                    verdict.set_result(match)
