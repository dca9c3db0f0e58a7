"""The copy of a crawl's controls in its job directory, by which they outlast its frontier."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress

from webcrawl.core.files import write_whole
from webcrawl.frontier import controls
from webcrawl.frontier.contract import State, Store
from webcrawl.repository.job import Job


def keep_controls(job: Job, store: Store) -> None:
    """Write the copy if it is out of date. The frontier has the controls if that fails."""
    if (standing := controls.standing(store)) != latest_controls([job]):
        with suppress(OSError):
            write_whole(job.controls_path, json.dumps([time.time(), standing]))


def latest_controls(jobs: Iterable[Job]) -> State:
    """Return the newest of the jobs' copies. A worker that was stopped has an older one."""
    copies: list[tuple[float, State]] = [(0.0, {})]
    for job in jobs:
        with suppress(OSError, ValueError, TypeError):
            written_at, state = json.loads(job.controls_path.read_bytes())
            copies.append((float(written_at), dict(state)))
    return max(copies, key=lambda copy: copy[0])[1]
