"""A crawl from a program. It has a process of its own, since a reactor runs only once."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from webcrawl.api.jobs import Job
from webcrawl.core.errors import UserError
from webcrawl.core.files import unused_path
from webcrawl.options.arguments import parse_options
from webcrawl.options.crawl_file import read_crawl_file

_Place = str | os.PathLike[str]
_WARNED = 3


def crawl(
    seeds: _Place | Iterable[_Place] = (),
    *,
    job: _Place | None = None,
    config: _Place | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **arguments: Any,
) -> Job:
    """Crawl from URLs or files of them, or resume a job, and return the job when that has ended.

    `arguments` are those of the command, and one in upper case is a setting. Progress goes to
    `sys.stderr` unless the crawl is `quiet`. Ctrl-C pauses the crawl and then raises
    KeyboardInterrupt. Bad input, or a crawl that has to stop, raises `webcrawl.Error`.
    """
    given = {**(settings or {}), **{n: v for n, v in arguments.items() if n.isupper()}}
    options = parse_options({n: v for n, v in arguments.items() if not n.isupper()})
    in_file = read_crawl_file(Path(config).expanduser()).job if config else None
    path = job or given.get("JOBDIR") or in_file or unused_path(Path("jobs"), "crawl")
    places = seeds if isinstance(seeds, Iterable) and not isinstance(seeds, str) else [seeds or ""]
    options |= {"seeds": "\n".join(map(str, places))} | ({"config": config} if config else {})
    request = [
        {n: _typed(v) for n, v in one.items()} for one in (options, given | {"JOBDIR": path})
    ]
    status, last_lines = _run(json.dumps(request), quiet=quiet)
    if status == _WARNED:
        names = ", ".join(one["name"] for one in Job(path, given).status()["warnings"] or ())
        raise UserError(f"The crawl in {path} is strict, and has ended with warnings: {names}.")
    if status:
        message = f"\n{last_lines}".rpartition("\nerror: ")[2].strip()
        raise UserError(message or f"The crawl ended with the status {status}.")
    return Job(path, given)


def _typed(value: Any) -> str:
    """Return a value as it would be typed on the command line."""
    if isinstance(value, Mapping):
        return json.dumps(value, default=str)
    if isinstance(value, list | tuple | set):
        return ",".join(map(str, value))
    return "" if value is None else str(value)


def _run(request: str, *, quiet: bool) -> tuple[int, str]:
    """Run the crawl, and return its exit status and the end of what it printed."""
    last_lines: deque[str] = deque(maxlen=40)

    def relay(lines: IO[str]) -> None:
        for line in lines:
            last_lines.append(line)
            if not quiet:
                print(line, end="", file=sys.stderr)

    with subprocess.Popen(
        [sys.executable, "-P", "-m", "webcrawl.api.child"],
        stdin=subprocess.PIPE,  # The request may hold passwords, so it is no argument.
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(entry or "." for entry in sys.path)},
        text=True,
        errors="replace",
        start_new_session=True,  # It must get each Ctrl-C once, and a notebook's too.
    ) as child:
        assert child.stdin
        print(request, file=child.stdin, flush=True)
        (relaying := threading.Thread(target=relay, args=[child.stderr], daemon=True)).start()
        interruption = None
        while child.returncode is None:
            try:
                child.wait()
            except KeyboardInterrupt as error:
                interruption = error
                child.send_signal(signal.SIGINT)
        relaying.join()
    if interruption:
        raise interruption
    return child.returncode, "".join(last_lines)
