"""The further processes of `workers=N`, as the process that the user started sees them.

That process is the leader. Each follower joins its crawl in Redis as a fleet's worker would, but
writes to the leader's own directory: WARC files of its own, and rows of the one catalogue. Only the
leader prepares the job, saves its other files and reports to a fleet.

A follower inherits the job's lock, and ends at once if its standard input closes. So a kill of the
leader is a kill of all, and no resume can begin while any of them may still write.
"""

import asyncio
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

from webcrawl.core.errors import UserError
from webcrawl.core.processes import python_path
from webcrawl.frontier.contract import Store
from webcrawl.frontier.state import Table
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.job import Job
from webcrawl.repository.recorder import Recorder
from webcrawl.worker.plan import Plan

logger = logging.getLogger(__name__)

FOLLOWER = "FOLLOWER_NUMBER"  # This setting tells a process that it is one. The first is number 2.
ASKED_TO_STOP = threading.Event()  # In a follower, this is set when the leader asks it to end.

# Up to this visit, the originals that a worker's processes stored have been compared.
_COMPARED_VISITS = Table[int]("compared visits")
_TIME_TO_STOP = 60.0  # A follower that takes longer is killed, which loses nothing.


@dataclass(eq=False)
class Followers:
    """A leader's followers. A follower has none of its own, and nor has a single process."""

    _job: Job
    _plan: Plan
    _store: Store
    _recorder: Recorder
    _fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        self._stopping = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._was_one_killed = False

    def start(self) -> None:
        numbers = () if self._plan.follower else range(2, self._plan.options.workers + 1)
        self._tasks = [asyncio.create_task(self._run(number)) for number in numbers]

    def stop(self) -> None:
        """Ask each follower to commit what it has, and to end."""
        self._stopping.set()

    async def join(self) -> None:
        self.stop()
        await asyncio.gather(*self._tasks)

    def tidy(self, *, is_pause: bool) -> None:
        """Cut off what a killed follower left, and merge the copies that two processes stored.

        This blocks, and follows `join`. A pause must be quick, so it leaves the copies for later.
        """
        if self._was_one_killed:
            self._recorder.reconcile()
        if is_pause:
            return
        name, measure = self._plan.manifest.worker, Similarity.of(self._plan.tuning)
        after = _COMPARED_VISITS.read(self._store).get(name, 0)
        last = self._recorder.merge_copies(self._store.index, measure, after)
        _COMPARED_VISITS.write(self._store, {name: last})

    async def _run(self, number: int) -> None:
        try:
            status = await self._exit_status(number)
        except OSError as error:
            self._fail(UserError(f"Process {number} could not be started: {error}."))
            return
        if status > 0:
            self._fail(UserError(f"Process {number} has stopped. Its error is printed above."))
        elif status < 0:
            self._was_one_killed = True
            name = signal.Signals(-status).name
            logger.warning("Process %d was ended by %s. The others take its URLs.", number, name)

    async def _exit_status(self, number: int) -> int:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "webcrawl.cli.follower"),
            env=os.environ | {"PYTHONPATH": python_path()},
            stdin=asyncio.subprocess.PIPE,
            pass_fds=[self._job.lock_descriptor],
            start_new_session=True,  # Ctrl-C is for the leader, which passes it on.
        )
        assert process.stdin
        given = {"JOBDIR": str(self._job.path), FOLLOWER: number}
        process.stdin.write(json.dumps([self._plan.for_followers, given]).encode() + b"\n")
        ended, stopping = map(asyncio.create_task, (process.wait(), self._stopping.wait()))
        await asyncio.wait([ended, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if not ended.done() and not process.stdin.is_closing():
            process.stdin.write(b"stop\n")
        await asyncio.wait([ended], timeout=_TIME_TO_STOP)
        if process.returncode is None:
            process.kill()
        return await process.wait()
