"""Progress: a live display on a terminal, and a line now and then in the log."""

import asyncio
import logging
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from scrapy.utils.log import get_scrapy_root_handler

from webcrawl.cli.progress import Snapshot, live_display
from webcrawl.core.outcomes import Outcome
from webcrawl.extensions.base import Background
from webcrawl.worker.leasing import Leasing
from webcrawl.worker.plan import Plan
from webcrawl.worker.revisits.refresher import Refresher

logger = logging.getLogger("webcrawl")

_TICK = 0.5
_RATE_WINDOW = 40  # The rate is taken over this many ticks.


@dataclass(eq=False)
class Progress(Background):
    plan: Plan
    leasing: Leasing
    refresher: Refresher
    counts: Counter[str]
    seconds: Callable[[], float]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._samples: deque[tuple[float, int]] = deque(maxlen=_RATE_WINDOW)
        self._display = ExitStack()

    def _close(self) -> None:
        super()._close()
        self._display.close()

    async def _run(self) -> None:
        live = sys.stderr.isatty() and self.crawler.settings.getbool("LOG_ENABLED")
        show = (
            self._display.enter_context(live_display(get_scrapy_root_handler())) if live else None
        )
        logged = time.monotonic()
        while True:
            await asyncio.sleep(_TICK)
            snapshot = self._snapshot()
            if show:
                show(snapshot)
            if time.monotonic() - logged >= self.plan.tuning.progress_interval:
                logged = time.monotonic()
                logger.info("%s", snapshot, extra={"on_display": True})

    def _snapshot(self) -> Snapshot:
        tally = self.leasing.tally
        revisits = sum(n for name, n in self.counts.items() if name.startswith("revisit/"))
        self._samples.append((time.monotonic(), tally.pages + revisits))
        (then, before), (now, done) = self._samples[0], self._samples[-1]
        rate = (done - before) / (now - then) if now > then else 0.0

        budget, ahead = self.plan.budget, tally.active
        if budget.pages:
            ahead = min(ahead, max(budget.pages - tally.pages, 0) + tally.background)
        limits = [ahead / rate] if rate else []
        if budget.seconds is not None:
            limits.append(max(budget.seconds - self.seconds() + self.refresher.run.seconds, 0))
        errors = sum(self.counts[f"outcome/{o}"] for o in (Outcome.HTTP_ERROR, Outcome.FAILED))
        judged = self.counts["topic/on"] + self.counts["topic/off"]
        harvest_rate = self.counts["topic/on"] / judged if judged else None
        left = min(limits, default=None)
        return Snapshot(
            tally.pages, rate, tally.active, tally.hosts, errors, left, harvest_rate, revisits
        )
