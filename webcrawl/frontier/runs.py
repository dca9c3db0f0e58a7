"""A crawl's numbered runs. The latest is kept in the notes of a host that cannot exist."""

import json
from typing import NamedTuple

from webcrawl.frontier.contract import Notes
from webcrawl.options.arguments import Refresh

NOTES = "(run)"
_NAME = "run"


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

    @property
    def note(self) -> dict[str, Notes]:
        return {NOTES: {_NAME: json.dumps(self)}}


def run_in(notes: Notes) -> Run:
    return Run(*json.loads(notes.get(_NAME, "[]")))
