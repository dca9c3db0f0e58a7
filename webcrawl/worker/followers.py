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
from collections.abc import Callable, Mapping
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.processes import python_path
from webcrawl.repository.job import Job

logger = logging.getLogger(__name__)

FOLLOWER = "FOLLOWER_NUMBER"  # This setting tells a process that it is one. The first is number 2.
ASKED_TO_STOP = threading.Event()  # In a follower, this is set when the leader asks it to end.

_TIME_TO_STOP = 60.0  # A follower that takes longer is killed, which loses nothing.


class Followers:
    def __init__(
        self, job: Job, workers: int, settings: Mapping[str, Any], fail: Callable[[Exception], None]
    ) -> None:
        """`settings` has the value and the priority of each that the leader was given."""
        self._job = job
        self._numbers = range(2, workers + 1)
        self._settings = settings
        self._fail = fail
        self._stopping = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self.was_one_killed = False

    def start(self) -> None:
        self._tasks = [asyncio.create_task(self._run(number)) for number in self._numbers]

    def stop(self) -> None:
        """Ask each follower to commit what it has, and to end."""
        self._stopping.set()

    async def join(self) -> None:
        self.stop()
        await asyncio.gather(*self._tasks)

    async def _run(self, number: int) -> None:
        try:
            status = await self._exit_status(number)
        except OSError as error:
            self._fail(UserError(f"Process {number} could not be started: {error}."))
            return
        if status > 0:
            self._fail(UserError(f"Process {number} has stopped. Its error is printed above."))
        elif status < 0:
            self.was_one_killed = True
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
        process.stdin.write(json.dumps([self._settings, given]).encode() + b"\n")
        ended, stopping = map(asyncio.create_task, (process.wait(), self._stopping.wait()))
        await asyncio.wait([ended, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if not ended.done() and not process.stdin.is_closing():
            process.stdin.write(b"stop\n")
        await asyncio.wait([ended], timeout=_TIME_TO_STOP)
        if process.returncode is None:
            process.kill()
        return await process.wait()
