"""A crawl's numbered runs. The crawl's state holds the latest one."""

from typing import NamedTuple

from webcrawl.frontier.state import Table, Value, record
from webcrawl.options.arguments import Refresh


class Run(NamedTuple):
    """The first crawl is run 1, and is on record only if it was asked to refresh."""

    number: int = 1
    mode: str = Refresh.OFF
    started: float = 0.0
    is_open: bool = False
    # The crawl had spent this much when the run began. max_time and max_bytes hold for each run.
    seconds: float = 0.0
    size: int = 0

    @property
    def is_continuous(self) -> bool:
        return self.is_open and self.mode == Refresh.CONTINUOUS


RUN = Value("run", Run(), record(Run))  # This is the latest run.
CHANGED_ROBOTS = Table[int]("changed robots")  # The robots.txt of these hosts has changed in a run.
