"""Work that takes longer than a page may. The page shows the last result, or that one is coming."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.repository.job import Job
from webcrawl.results.meter import PROGRESS_LINE

_PATIENCE = 0.08  # of a page, for a first result or a quick one
_REST_PER_WORK = 10


@dataclass
class Result:
    value: Any = None
    error: str | None = None
    made_at: float | None = None
    version: object = None  # of the job, when it was begun
    seconds: float = 0.0  # that it took
    rests_until: float = 0.0
    is_over: threading.Event = field(default_factory=threading.Event)

    @property
    def is_pending(self) -> bool:
        return self.made_at is None


class Tasks:
    def __init__(self, job: Job, settings: Mapping[str, str]) -> None:
        self._job = job
        # A password goes by the environment, where other users cannot read it.
        self._secrets = {n: v for n, v in settings.items() if n in job.manifest().secrets}
        self._flags = [f"--set={n}={v}" for n, v in settings.items() if n not in self._secrets]
        self._results: dict[str, Result] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(2)
        self._children: set[subprocess.Popen[str]] = set()

    def result(self, name: str, version: object, make: Callable[[], Any], rest: float) -> Result:
        """It is made again if the `version` differs, once it has rested for its share of time."""
        with self._lock:
            known = self._results.get(name)
            is_stale = known and (known.version != version or known.error)
            is_due = (
                known and is_stale and known.is_over.is_set() and time.time() > known.rests_until
            )
            result = self._results.setdefault(name, Result())
            if is_due or not known:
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

    def command(self, name: str, *more: str) -> list[str]:
        """Run `webcrawl NAME JOB …` in a process of its own, and return its remarks."""
        main = [sys.executable, "-P", "-c", "from webcrawl.cli.main import main; main()"]
        with nullcontext() if name == "search" else self._turns:  # it waits behind no report
            self._children.add(
                child := subprocess.Popen(
                    [*main, name, str(self._job.path.resolve()), *more, *self._flags],
                    env=os.environ | self._secrets,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            lines = child.communicate()[1].splitlines()
            self._children.discard(child)
        if child.returncode:
            raise UserError((lines or ["It was stopped."])[-1].removeprefix("error: "))
        return [line for line in lines if not PROGRESS_LINE.fullmatch(line)]

    def stop(self) -> None:
        for child in list(self._children):
            child.terminate()
        for draft in self._job.reports_dir.glob(f"*.{os.getpid()}"):
            draft.unlink(missing_ok=True)
