"""A crawl's numbered runs. The latest is kept in the notes of a host that cannot exist."""

from typing import NamedTuple

from webcrawl.frontier.state import Table, Value, record
from webcrawl.options.arguments import Refresh


class Run(NamedTuple):
    """The first crawl is run 1, and is on record only if it was asked to refresh."""

    number: int = 1
    mode: str = Refresh.OFF
    started: float = 0.0
    is_open: bool = False
    # What the crawl had spent by then: max_time and max_bytes hold for each run.
    seconds: float = 0.0
    size: int = 0

    @property
    def is_continuous(self) -> bool:
        return self.is_open and self.mode == Refresh.CONTINUOUS


RUN = Value("run", Run(), record(Run))  # the latest run
CHANGED_ROBOTS = Table[int]("changed robots")  # the hosts whose robots.txt has changed in a run
