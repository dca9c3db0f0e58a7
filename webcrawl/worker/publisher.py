"""Publishing committed pages to shared storage, and ending their leases once they are there.

In a fleet a lease stays open until its page is published. If the worker vanishes with its disk,
the lease runs out like any other, and another worker fetches the page again.
"""

import asyncio
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Fate, Settlement
from webcrawl.repository.job import Job
from webcrawl.repository.storage.objects import StorageError
from webcrawl.repository.storage.publication import Publication
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.plan import Plan

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.05
_RETRY_INTERVAL = 1.0
_PIECES_BEHIND = 3  # With this much unpublished, by size or by age, the worker holds back.
_LEAST_PATIENCE = 5.0
_LEASES_PER_PIECE = 5000  # Each of them has to be renewed.


class _Commit(NamedTuple):
    at: float
    size: int
    settlements: Sequence[Settlement]
    then: Callable[[], None]


@dataclass(eq=False)
class Publisher:
    """The last stage of a commit. Without shared storage, it settles each lease at once."""

    job: Job
    plan: Plan
    dispatcher: Dispatcher
    leasing: Leasing

    def __post_init__(self) -> None:
        storage, self._tuning = self.plan.storage, self.plan.tuning
        self._publication = storage and Publication(self.job, storage, self._tuning.piece_size)
        self._location = storage.location if storage else ""
        self._waiting: deque[_Commit] = deque()
        self._size = self._leases = 0  # These are the sums over the waiting commits.
        self._failure = ""  # This is why the latest attempt failed.
        self._attempt: asyncio.Task[None] | None = None
        self._held_since = math.inf
        self._closing = False
        self.trouble = ""  # While the worker holds back, this says why.

    @property
    def position(self) -> tuple[str, int] | None:
        return self._publication.position if self._publication else None

    def begin(self) -> None:
        """Publish a first piece, so that the storage knows of each worker. This blocks."""
        if self._publication and self.plan.storage:
            with self.plan.storage.explained():
                self._publication.begin(self.plan.manifest.worker)
                if not self._publication.publish():
                    self.add(self._tuning.piece_size, [])

    def add(
        self, size: int, settlements: Sequence[Settlement], then: Callable[[], None] = lambda: None
    ) -> None:
        """Take a commit of this many bytes, and call `then` once its leases are settled."""
        if not (self._publication and self.plan.manifest.redis_url):
            for settlement in settlements:
                self.dispatcher.settle(settlement)
            then()
            settlements, then = [], lambda: None
        if self._publication:
            for settlement in settlements:
                self.dispatcher.settle(settlement._replace(fate=Fate.UNPUBLISHED))
            self._waiting.append(_Commit(time.monotonic(), size, settlements, then))
            self._size, self._leases = self._size + size, self._leases + len(settlements)
            self.dispatcher.awaits_storage = True

    def close(self) -> None:
        self._closing = True

    async def run(self) -> None:
        while self._publication and not self._closing:
            if self._attempt and self._attempt.done():
                attempt, self._attempt = self._attempt, None
                attempt.result()
            if self._waiting and not self._attempt and self._is_due():
                self._attempt = asyncio.create_task(self._publish())
            self._hold_back(self._failure or ("it is too slow" if self._is_behind() else ""))
            await asyncio.sleep(_TICK)

    async def flush(self, seconds: float) -> None:
        """Publish all that is committed. If that takes too long, hand the leases back and raise."""
        if not self._publication:
            return
        self.add(0, [])
        try:
            async with asyncio.timeout(seconds):
                while self._waiting:
                    attempt, self._attempt = self._attempt, None
                    await (attempt or self._publish())
        except TimeoutError:
            raise UserError(
                f"The latest pages could not be published to {self._location}: "
                f"{self._failure or 'it is too slow'}. Nothing is lost: mend that, and resume."
            ) from None
        finally:
            while self._waiting:
                for lease in self._waiting.popleft().settlements:
                    self.dispatcher.settle(Settlement(lease.token, lease.host, Fate.RETURN))

    def _is_due(self) -> bool:
        tally = self.leasing.tally
        is_last = not (tally.leased or (tally.active and not self.leasing.spent))
        return is_last or self.dispatcher.is_drained or bool(self._failure) or self._pieces() >= 1

    def _is_behind(self) -> bool:
        patience = max(_PIECES_BEHIND * self._tuning.piece_age, _LEAST_PATIENCE)
        return self._pieces(by_age=False) >= _PIECES_BEHIND or self._age() > patience

    def _pieces(self, *, by_age: bool = True) -> float:
        """Return how many pieces' worth is waiting."""
        age = self._age() / self._tuning.piece_age if by_age else 0.0
        return max(self._size / self._tuning.piece_size, self._leases / _LEASES_PER_PIECE, age)

    def _age(self) -> float:
        return time.monotonic() - self._waiting[0].at if self._waiting else 0.0

    async def _publish(self) -> None:
        assert self._publication
        count = len(self._waiting)
        try:
            while not await _in_thread(self._publication.publish):
                self._failure = ""
        except StorageError as error:
            self._failure = str(error)
            await asyncio.sleep(_RETRY_INTERVAL)
            return
        self._failure = ""
        for commit in [self._waiting.popleft() for _ in range(count)]:
            self._size -= commit.size
            self._leases -= len(commit.settlements)
            for settlement in commit.settlements:
                self.dispatcher.settle(settlement)
            commit.then()
        self.dispatcher.awaits_storage = bool(self._waiting)

    def _hold_back(self, why: str) -> None:
        now = time.monotonic()
        self._held_since = min(self._held_since, now) if why else self._held_since
        # A fast crawl may outrun a sound storage for a moment, which is no news.
        is_news = why and (self._failure or now - self._held_since > _LEAST_PATIENCE)
        if is_news and not self.trouble:
            logger.warning("Holding back for the storage %s: %s.", self._location, why)
        elif self.trouble and not why:
            logger.warning("The storage has caught up after %.0f s.", now - self._held_since)
        self.trouble = why if is_news or (why and self.trouble) else ""
        self._held_since = self._held_since if why else math.inf
        self.dispatcher.hold_back(bool(why))


async def _in_thread(call: Callable[[], T]) -> T:
    """Call a function in a thread that does not keep the process alive if the call hangs."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="publisher", daemon=True).start()
    return await asyncio.wrap_future(future)
