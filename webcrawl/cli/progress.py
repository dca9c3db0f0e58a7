"""The display of a running crawl's progress."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from webcrawl.core.terminal import counted, duration


class Snapshot(NamedTuple):
    pages: int
    rate: float
    queued: int
    hosts: int
    errors: int
    seconds_left: float | None  # The present queue will take this long.
    harvest_rate: float | None = None
    revisits: int = 0  # This worker has made this many revisits.

    def __str__(self) -> str:
        parts = [
            counted(self.pages, "page"),
            f"{self.rate:,.1f}/s",
            f"{self.queued:,} queued",
            counted(self.hosts, "host"),
            counted(self.errors, "error"),
        ]
        if self.revisits:
            parts.insert(1, counted(self.revisits, "revisit"))
        if self.harvest_rate is not None:
            parts.append(f"{self.harvest_rate:.0%} on topic")
        if self.seconds_left is not None:
            parts.append(f"{duration(self.seconds_left)} left")
        return ", ".join(parts)


@contextmanager
def live_display(handler: logging.Handler | None) -> Iterator[Callable[[Snapshot], None]]:
    """Yield a function that redraws the terminal's last line. `handler` logs above that line."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(12), TextColumn("{task.description}"))
    stderr, console = sys.stderr, Console(file=sys.stderr)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, auto_refresh=False
    ) as progress:
        task = progress.add_task("starting", total=None)

        def show(now: Snapshot) -> None:
            done = now.pages + now.revisits
            progress.update(
                task, description=str(now), completed=done, total=done + now.queued, refresh=True
            )

        if isinstance(handler, logging.StreamHandler) and handler.stream is stderr:
            handler.addFilter(lambda record: not hasattr(record, "on_display"))
            handler.setStream(sys.stderr)  # Rich has replaced this with a proxy.
            try:
                yield show
            finally:
                handler.setStream(stderr)
        else:
            yield show
