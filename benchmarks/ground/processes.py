"""Commands and servers that the proving ground starts."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

# The namespace is ours alone, so the addresses can be fixed. The recorder is at FRONT. It passes
# requests on to BACK, which has the same port because some applications put theirs in links.
FRONT = ("127.0.0.1", 8080)
BACK = ("127.0.0.2", 8080)
ORIGIN = f"http://{FRONT[0]}:{FRONT[1]}"

_START_SECONDS = 120


class GroundError(Exception):
    """An application could not be installed, filled or started."""


def run(*command: object, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """Run a command to its end, and return its output."""
    words = list(map(str, command))
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(words, env=environment, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise GroundError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@contextmanager
def server(
    *command: object,
    folder: Path,
    env: Mapping[str, str] | None = None,
    address: tuple[str, int] = BACK,
) -> Iterator[None]:
    """Run a server for the length of the block, with its output in the folder's `server.log`."""
    log = folder / "server.log"
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that its children can be ended with it
        )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _is_listening(address):
            if process.poll() is not None or time.monotonic() > deadline:
                raise GroundError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield
    finally:
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    for request in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, request)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
