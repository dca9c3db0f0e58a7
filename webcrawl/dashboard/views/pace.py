"""What the overview says of a running crawl's speed and its end."""

import time
from collections.abc import Iterator

from webcrawl.core.outcomes import Reason
from webcrawl.core.terminal import counted
from webcrawl.dashboard.context import PageData
from webcrawl.dashboard.formatting import per_time, roughly, seconds
from webcrawl.dashboard.views.hosts import all_hosts
from webcrawl.options.arguments import Options, parse_options
from webcrawl.repository.catalogue import Row
from webcrawl.results.forecast import Forecast, Queue, forecast, measured_rate
from webcrawl.results.status import Status

_FEW_HOSTS = 100


class Pace:
    def __init__(self, status: Status) -> None:
        self._rate = measured_rate(status)
        is_going = self._rate is not None and status.tally and status.tally.active
        hosts = (all_hosts().value or ()) if is_going else ()
        self._busy: list[Row] = [row for row in hosts if row["state"] in ("queued", "failing")]
        self._end: Forecast | None = None
        if self._rate is not None and (self._busy or not all_hosts().is_pending):
            options = Options(**parse_options(status.manifest.options))
            queues = [Queue(row["host"], row["fetchable"], row["interval"]) for row in self._busy]
            self._end = forecast(status, options, queues, self._rate)

    def data(self) -> PageData:
        end = self._end
        return {
            "rate": self._rate,
            "seconds_left": end and end.seconds,
            "ends_at": end and time.time() + end.seconds,
            "ended_by": end and end.budget,
        }

    def sentences(self) -> Iterator[str]:
        busy, end = self._busy, self._end
        for row in [row for row in busy if row["trouble"]][:3]:
            yield f"{row['host']} is failing, and is being retried: {row['trouble']}."
        if busy and len(busy) <= _FEW_HOSTS and all(row["delay"] for row in busy):
            most = per_time(sum(1 / row["delay"] for row in busy))
            hosts = counted(len(busy), "host")
            yield f"With URLs queued on {hosts}, politeness allows {most} at most."
        elif busy:
            yield "The speed is set by the servers' response times and by the workers' processors."
        if end and end.budget:
            yield f"It stops in about {roughly(end.seconds)}, when {Reason(end.budget).meaning}."
        elif end and (last := end.slowest):
            cause = next(row["cause"] for row in busy if row["host"] == last.host)
            urls = f"{counted(last.urls, 'URL')} at {seconds(last.interval)} each ({cause})"
            yield f"{last.host} will take the longest, {roughly(end.seconds)}, for {urls}."
