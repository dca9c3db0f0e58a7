"""Running a command under watch, and printing tables. It reads /proc, and so needs Linux."""

import contextlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 3  # The contenders take turns this often.

_INTERVAL = 0.25


@dataclass
class Run:
    started: float
    seconds: float = 0.0
    memory: list[float] = field(default_factory=list)  # MB resident, helpers included
    files: list[int] = field(default_factory=list)  # open ones, connections included
    busy: list[float] = field(default_factory=list)  # cores that it and its helpers use


def timed(command: Sequence[object], *, allowed: Sequence[int] = (0,)) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1800)
    if done.returncode not in allowed:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return time.perf_counter() - started


def watched(command: Sequence[object], *, stop_after: float = 3600) -> Run:
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(list(map(str, command)), stderr=errors)
        run, ticks = Run(time.monotonic()), (time.monotonic(), 0.0)
        while time.monotonic() - run.started < stop_after:
            with contextlib.suppress(subprocess.TimeoutExpired):
                if process.wait(_INTERVAL):
                    errors.seek(0)
                    sys.exit(f"{command[0]} failed:\n{errors.read()}")
                break
            with contextlib.suppress(OSError):  # it may end just now
                memory, seconds = _usage(process.pid)
                run.memory.append(memory)
                before, ticks = ticks, (time.monotonic(), seconds)
                run.busy.append((ticks[1] - before[1]) / (ticks[0] - before[0]))
                run.files.append(len(list(Path(f"/proc/{process.pid}/fd").iterdir())))
        run.seconds = time.monotonic() - run.started
        process.send_signal(signal.SIGKILL)
        process.wait()
    return run


def _usage(pid: int) -> tuple[float, float]:
    """MB resident and seconds of processor time, with those of the process's children."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    usages = [_usage(int(child)) for path in lists for child in path.read_text().split()]
    stat = Path(f"/proc/{pid}/stat").read_text().split()
    resident = int(stat[23]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    usages.append((resident, (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")))
    return sum(memory for memory, _ in usages), sum(seconds for _, seconds in usages)


def spread(values: Sequence[float], form: str, unit: str = "") -> str:
    """Return the median of some runs, and their range."""
    median, least, most = statistics.median(values), min(values), max(values)
    return f"{median:{form}}{unit} ({least:{form}} to {most:{form}})"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, and each row as soon as it has been measured."""
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
