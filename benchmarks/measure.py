"""Running a command under watch, and printing tables. It reads /proc, and so needs Linux."""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_INTERVAL = 0.25


@dataclass
class Run:
    started: float
    seconds: float = 0.0
    memory: list[float] = field(default_factory=list)  # MB resident, helpers included
    files: list[int] = field(default_factory=list)  # open ones, connections included
    busy: list[float] = field(default_factory=list)  # the share of all cores' time


def timed(command: Sequence[object], *, allowed: Sequence[int] = (0,)) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1800)
    if done.returncode not in allowed:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return time.perf_counter() - started


def watched(command: Sequence[object], *, stop_after: float = 3600) -> Run:
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(list(map(str, command)), stderr=errors)
        run, ticks = Run(time.monotonic()), _ticks()
        while time.monotonic() - run.started < stop_after:
            with contextlib.suppress(subprocess.TimeoutExpired):
                if process.wait(_INTERVAL):
                    errors.seek(0)
                    sys.exit(f"{command[0]} failed:\n{errors.read()}")
                break
            with contextlib.suppress(OSError):  # it may end just now
                run.memory.append(_resident(process.pid))
                run.files.append(len(list(Path(f"/proc/{process.pid}/fd").iterdir())))
            (total, idle), before, ticks = (now := _ticks()), ticks, now
            run.busy.append(1 - (idle - before[1]) / max(total - before[0], 1))
        run.seconds = time.monotonic() - run.started
        process.send_signal(signal.SIGKILL)
        process.wait()
    return run


def _resident(pid: int) -> float:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * 4096 / 1e6 + sum(map(_resident, children))


def _ticks() -> tuple[int, int]:
    counts = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
    return sum(counts), counts[3] + counts[4]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, and each row as soon as it has been measured."""
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
