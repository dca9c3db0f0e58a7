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

from flask import Flask

from webcrawl.core.errors import UserError
from webcrawl.repository.job import Job

_PAGE_WAIT = 0.08  # A page waits this many seconds for a first result, or for a quick one.
_INTERVAL_PER_WORK = 10  # A task that took one second is not repeated for this many seconds.
_COMMAND = (sys.executable, "-P", "-m", "webcrawl.dashboard.background")

Task = Callable[[], Any]


@dataclass
class Result:
    value: Any = None
    error: str | None = None
    made_at: float | None = None
    version: object = None  # The job had this version when the task began.
    seconds: float = 0.0  # The task took this long.
    repeat_after: float = 0.0
    is_over: threading.Event = field(default_factory=threading.Event)

    @property
    def is_pending(self) -> bool:
        return self.made_at is None


class Tasks:
    """The background tasks of the job that is served. Each runs in a context of the `app`."""

    def __init__(self, app: Flask, job: Job, settings: Mapping[str, str]) -> None:
        self._app = app
        self.job = job
        self.settings = dict(settings)
        self._results: dict[str, Result] = {}
        self._lock = threading.Lock()
        self._report_slots = threading.Semaphore(2)
        self._children: set[Popen[str]] = set()

    def result(self, name: str, version: object, make: Task, interval: float) -> Result:
        """Return the last result of a task, and call `make` in a thread if a new one is due.

        It is due if the `version` differs or the task failed, and `interval` seconds have passed.
        """
        with self._lock:
            is_new = name not in self._results
            result = self._results.setdefault(name, Result())
            is_stale = result.version != version or result.error
            may_repeat = result.is_over.is_set() and time.time() > result.repeat_after
            if is_new or (is_stale and may_repeat):
                result.is_over.clear()
                arguments = (result, version, make, interval)
                threading.Thread(target=self._make, args=arguments, daemon=True).start()
        if result.seconds < _PAGE_WAIT:
            result.is_over.wait(_PAGE_WAIT)
        return result

    def _make(self, result: Result, version: object, make: Task, interval: float) -> None:
        began = time.time()
        try:
            with self._app.app_context():
                result.value, result.error = make(), None
        except Exception as error:
            result.error = str(error)
        result.seconds = time.time() - began
        result.repeat_after = time.time() + max(interval, _INTERVAL_PER_WORK * result.seconds)
        result.version, result.made_at = version, time.time()
        result.is_over.set()

    def in_process(self, **task: str) -> list[str]:
        """Run `background.run` with these arguments in another process, and return its remarks."""
        arguments = {"job": str(self.job.path.resolve()), "settings": self.settings, **task}
        # Two reports may run at once, and indexing waits for neither.
        with self._report_slots if "report" in task else nullcontext():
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
        for draft in self.job.reports_dir.glob(f"*.{os.getpid()}"):
            draft.unlink(missing_ok=True)
