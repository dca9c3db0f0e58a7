"""A pool of helper processes that read responses, away from the reactor and its GIL.

The standard pools cannot end one task that has run away, leave their processes behind after a
`kill -9`, and start children that cannot import a zipped egg.
"""

import asyncio
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason
from webcrawl.core.processes import python_path
from webcrawl.documents.model import Document
from webcrawl.worker.parsing.messages import Reading, Task, frame

logger = logging.getLogger(__name__)

_BACKLOG_FOR_ANOTHER_HELPER = 8
_SOCKET_BUFFER = 4 * 1024 * 1024
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each page's tree back to the system, and parsing would take twice as long.
    "MALLOC_TRIM_THRESHOLD_": str(32 * 1024**2),
    "MALLOC_MMAP_THRESHOLD_": str(8 * 1024**2),
}


@dataclass
class _Request:
    task: Task
    result: asyncio.Future[Reading]
    deaths: int = 0  # This many helpers have died while they read it.

    def give_up(self, why: str) -> None:
        logger.warning("%s could not be read: %s", self.task.url, why)
        document = Document(self.task.head.media_type, flaw=Reason.UNREADABLE)
        self.result.set_result(Reading(document))


class Readers:
    """A pool that starts one helper, and more up to `limit` when work piles up."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._helpers: list[_Helper] = []
        self._error: Exception | None = None

    def start(self) -> None:
        self._helpers.append(_Helper(self))

    async def read(self, task: Task) -> Reading:
        request = _Request(task, asyncio.get_running_loop().create_future())
        self._assign(request)
        return await request.result

    def close(self, error: Exception) -> None:
        """Fail the tasks under way, and all later ones, with `error`."""
        self._error = error
        while self._helpers:
            for request in self._helpers.pop().stop():
                request.result.set_exception(error)

    def _assign(self, request: _Request) -> None:
        if self._error:
            request.result.set_exception(self._error)
            return
        backlog = min((len(helper.requests) for helper in self._helpers), default=sys.maxsize)
        if backlog >= _BACKLOG_FOR_ANOTHER_HELPER and len(self._helpers) < self._limit:
            self.start()
        min(self._helpers, key=lambda helper: (not helper.ready, len(helper.requests))).give(
            request
        )

    def replace_dead(self, helper: "_Helper") -> None:
        """Hand a dead helper's tasks to others, except for one that has killed two.

        Even a timeout may be no fault of the page's, since time runs on while a process is stopped.
        """
        if not helper.ready and helper.exit_status() >= 0:
            self.close(UserError("A helper process could not start. Its error is printed above."))
            return
        self._helpers.remove(helper)
        requests = helper.stop()
        if requests and helper.ready:
            requests[0].deaths += 1
            if requests[0].deaths > 1:
                is_late = helper.exit_status() == -signal.SIGALRM
                why = "took longer than WEBCRAWL_READ_TIMEOUT" if is_late else "crashed the reader"
                requests.popleft().give_up(f"it {why}, twice")
        for request in requests:
            self._assign(request)


def start_helper(channel: socket.socket) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "webcrawl.worker.parsing.helper", str(channel.fileno())],
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": python_path()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[channel.fileno()],
        start_new_session=True,  # Ctrl-C is for the crawl, which still needs its helpers.
    )


class _Helper(asyncio.Protocol):
    """One process. It answers in the order in which it was asked."""

    def __init__(self, pool: Readers) -> None:
        self.requests: deque[_Request] = deque()
        self.ready = False
        self._pool: Readers | None = pool
        self._buffer = bytearray()
        self._transport: asyncio.WriteTransport | None = None
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        with theirs:
            self._process = start_helper(theirs)
        loop = asyncio.get_running_loop()
        self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=ours))

    def give(self, request: _Request) -> None:
        self.requests.append(request)
        if self._transport and not self._transport.is_closing():
            self._transport.write(frame(request.task))

    def stop(self) -> deque[_Request]:
        """End the process, and return the requests that it had not answered."""
        self._pool = None
        self._process.kill()
        self._process.wait()
        if self._transport:
            self._transport.abort()
        requests, self.requests = self.requests, deque()
        return requests

    def exit_status(self) -> int:
        return self._process.wait()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        for request in self.requests:
            transport.write(frame(request.task))

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        while self._pool and len(self._buffer) >= (end := 4 + int.from_bytes(self._buffer[:4])):
            reply = pickle.loads(self._buffer[4:end])
            del self._buffer[:end]
            if not self.ready:
                self.ready = True
            elif isinstance(reply, Reading):
                self.requests.popleft().result.set_result(reply)
            else:
                logger.debug("The reader raised:\n%s", reply)
                self.requests.popleft().give_up(reply.splitlines()[-1])

    def connection_lost(self, exc: Exception | None) -> None:
        if self._pool:
            self._pool.replace_dead(self)
