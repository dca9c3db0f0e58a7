"""Following the operator's controls while the crawl runs."""

import logging
import math
import time
from collections.abc import Callable, Iterator

from webcrawl.frontier import controls
from webcrawl.frontier.contract import Parked, Store
from webcrawl.frontier.controls import Controls
from webcrawl.frontier.entry import Entry
from webcrawl.outcomes import Reason
from webcrawl.worker.intake import sow
from webcrawl.worker.plan import Plan
from webcrawl.worker.resume import readmit_where
from webcrawl.worker.stints import Stints

logger = logging.getLogger(__name__)

_POLL = 0.5


class Operator:
    """Its methods block, so they run in the store's lane."""

    def __init__(self, store: Store, plan: Plan, on_seeds: Callable[[], None]) -> None:
        self.controls = Controls()
        self._store = store
        self._plan = plan
        self._on_seeds = on_seeds
        self._stints = Stints()
        self._look_at = -math.inf

    def tend(self) -> None:
        if time.monotonic() >= self._look_at:
            self._look(drained=False)

    def expects_more(self) -> bool:
        """Asked when nothing is queued or leased."""
        return self._look(drained=True) or self.controls.paused

    def _look(self, *, drained: bool) -> bool:
        """Returns whether there was anything to do."""
        before, now = self.controls, Controls.of(self._store)
        self.controls = now
        if now.paused and not before.paused:
            logger.warning("The crawl is paused by its controls, until `webcrawl resume`.")
        elif before.paused and not now.paused:
            logger.info("The crawl goes on.")
        if now.seeds:
            untrusted = {url for url, is_trusted in now.seeds.items() if not is_trusted}
            self._on_seeds()
            sow(self._store, self._plan, list(map(Entry.of, now.seeds)), untrusted)
            controls.note_done(self._store, seeds=now.seeds)
        if now.unblocked and self._stints.work is None:
            self._stints.work = self._unblocking(now)
        is_busy = self._stints.carry_on(idle=drained)
        self._look_at = time.monotonic() + (0 if is_busy else _POLL)
        return is_busy or bool(now.seeds)

    def _unblocking(self, now: Controls) -> Iterator[None]:
        """It first waits for the other workers, which go on refusing until they have heard."""

        def is_free(parked: Parked) -> bool:
            return not now.block_on(Entry.decode(parked.payload).url)

        heard_at = time.monotonic() + 3 * _POLL
        while time.monotonic() < heard_at:
            time.sleep(0.01)
            yield
        yield from readmit_where(self._store, self._plan, Reason.BLOCKED, is_free)
        controls.note_done(self._store, unblocked=now.unblocked)
