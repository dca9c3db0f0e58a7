"""A network namespace with loopback alone, so that no application or crawl can reach out."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_OUTER = "GROUND_OUTER_NAMESPACE"


def _unshare() -> list[str]:
    return ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]


def _loopback_up() -> list[str]:
    return [shutil.which("ip") or "/sbin/ip", "link", "set", "lo", "up"]


def _current() -> str:
    return str(Path("/proc/self/ns/net").readlink())


def obstacle() -> str | None:
    """Return the reason why no namespace can be made here, if there is one."""
    try:
        tried = subprocess.run([*_unshare(), *_loopback_up()], capture_output=True, text=True)
    except OSError as error:
        return f"No network namespace can be made: {error}"
    return f"No network namespace can be made: {tried.stderr.strip()}" if tried.returncode else None


def is_entered() -> bool:
    return _OUTER in os.environ and os.environ[_OUTER] != _current()


def enter() -> None:
    """Start this program again in a new namespace, and return only in that second start."""
    if is_entered():
        del os.environ[_OUTER]  # A command that this one runs must make a namespace of its own.
        subprocess.run(_loopback_up(), check=True)
        return
    if reason := obstacle():
        sys.exit(reason)
    direct = {name: v for name, v in os.environ.items() if not name.lower().endswith("_proxy")}
    command = [*_unshare(), sys.executable, *sys.orig_argv[1:]]
    os.execvpe(command[0], command, direct | {_OUTER: _current()})
