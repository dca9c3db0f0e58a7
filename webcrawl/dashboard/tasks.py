"""Work that takes longer than a page may. A page shows the last result while the next is made."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.repository.job import Job

_PATIENCE = 0.08  # the seconds for which a page waits for a first result, or for a quick one
_REST_PER_WORK = 10  # A task that took one second is not repeated for this many.
_COMMAND = (sys.executable, "-P", "-m", "webcrawl.dashboard.background")


@dataclass
class Result:
    value: Any = None
    error: str | None = None
    made_at: float | None = None
    version: object = None  # the version of the job when the task began
    seconds: float = 0.0  # the time that the task took
    rests_until: float = 0.0
    is_over: threading.Event = field(default_factory=threading.Event)

    @property
    def is_pending(self) -> bool:
        return self.made_at is None


class Tasks:
    def __init__(self, job: Job, settings: Mapping[str, str]) -> None:
        self._job = job
        self._settings = dict(settings)
        self._results: dict[str, Result] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(2)
        self._children: set[Popen[str]] = set()

    def result(self, name: str, version: object, make: Callable[[], Any], rest: float) -> Result:
        """Return the last result of a task, and call `make` in a thread if a new one is due.

        It is due if the `version` differs or the task failed, and `rest` seconds have passed.
        """
        with self._lock:
            is_new = name not in self._results
            result = self._results.setdefault(name, Result())
            is_stale = result.version != version or result.error
            if is_new or (
                is_stale and result.is_over.is_set() and time.time() > result.rests_until
            ):
                result.is_over.clear()
                arguments = (result, version, make, rest)
                threading.Thread(target=self._make, args=arguments, daemon=True).start()
        if result.seconds < _PATIENCE:
            result.is_over.wait(_PATIENCE)
        return result

    def _make(self, result: Result, version: object, make: Callable[[], Any], rest: float) -> None:
        began = time.time()
        try:
            result.value, result.error = make(), None
        except Exception as error:
            result.error = str(error)
        result.seconds = time.time() - began
        result.rests_until = time.time() + max(rest, _REST_PER_WORK * result.seconds)
        result.version, result.made_at = version, time.time()
        result.is_over.set()

    def in_process(self, **task: str) -> list[str]:
        """Run `background.run` with these arguments in another process, and return its remarks."""
        arguments = {"job": str(self._job.path.resolve()), "settings": self._settings, **task}
        with self._turns if "report" in task else nullcontext():  # Indexing waits for no report.
            child = Popen(_COMMAND, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, text=True)
            self._children.add(child)
            lines = child.communicate(json.dumps(arguments))[1].splitlines()
            self._children.discard(child)
        if child.returncode:
            raise UserError((lines or ["It was stopped."])[-1])
        return lines

    def stop(self) -> None:
        for child in list(self._children):
            child.terminate()
        for draft in self._job.reports_dir.glob(f"*.{os.getpid()}"):
            draft.unlink(missing_ok=True)
