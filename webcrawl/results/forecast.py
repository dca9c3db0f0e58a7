"""How fast a crawl is going, and when it will end."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.options.arguments import Options
from webcrawl.results.status import Status

_STEPS = 50


class Queue(NamedTuple):
    """What one host has left."""

    host: str
    urls: int
    interval: float  # Each request takes this many seconds, with the wait after it.


class Forecast(NamedTuple):
    seconds: float
    budget: Reason | None = None  # This ends the crawl before its queue does.
    slowest: Queue | None = None  # This host ends last, and long after the others would.


def measured_rate(status: Status) -> float | None:
    """Return the requests a second that all workers have made of late, if any is at work."""
    if status.controls.paused or not status.is_at_work:
        return None
    ours = status.manifest.worker
    rates = [one.rate for one, state in status.workers if state == "running" and one.name != ours]
    if status.running:
        since = max(status.manifest.started_at, status.controls.resumed_at)
        rates.append(status.catalogue.recent_rate(since, time.time()))
    return sum(rates)


def forecast(
    status: Status, options: Options, queues: Sequence[Queue], rate: float
) -> Forecast | None:
    """Return when the URLs that are queued now will be done, or else a budget will be spent."""
    if not (tally := status.tally) or not tally.active:
        return None
    allowed: dict[Reason | None, float] = {None: tally.active}
    if options.max_pages is not None:
        allowed[Reason.MAX_PAGES] = options.max_pages - tally.pages + tally.background
    if options.max_bytes is not None and tally.size:
        left = options.max_bytes - (tally.size - status.run.size)
        allowed[Reason.MAX_BYTES] = left * tally.pages / tally.size
    ends = []
    if rate:
        budget = min(allowed, key=allowed.__getitem__)
        urls = max(allowed[budget], 0.0)
        by_hosts, slowest = _time_for(urls, queues, queued=tally.active - tally.leased)
        is_host_bound = slowest and not budget and by_hosts >= 0.9 * urls / rate
        ends.append(
            Forecast(max(urls / rate, by_hosts), budget, slowest if is_host_bound else None)
        )
    if options.max_time is not None:
        time_left = options.max_time - (status.seconds - status.run.seconds)
        ends.append(Forecast(max(time_left, 0), Reason.MAX_TIME))
    return min(ends, key=lambda end: end.seconds, default=None)


def _time_for(urls: float, queues: Sequence[Queue], queued: int) -> tuple[float, Queue | None]:
    """Return the least time in which the hosts, side by side, give so many URLs.

    Of all `queued` URLs, those that are in none of the `queues` count as taking no time.
    """
    if not queues:
        return 0.0, None
    slowest = max(queues, key=lambda queue: queue.urls * queue.interval)
    wanted = urls - max(queued - sum(queue.urls for queue in queues), 0)
    low, high = 0.0, slowest.urls * slowest.interval
    for _ in range(_STEPS):
        middle = (low + high) / 2
        given = sum(min(q.urls, middle / q.interval if q.interval else math.inf) for q in queues)
        low, high = (low, middle) if given >= wanted else (middle, high)
    return high, slowest
