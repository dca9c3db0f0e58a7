"""Crawls of sites that scripts build, on the proving ground.

Each runs in a process of its own, because entering the namespace starts the program again and
would take the network from the benchmarks that follow.
"""

import subprocess
import sys


def _run(module: str) -> None:
    if status := subprocess.run([sys.executable, "-m", f"{__name__}.{module}"]).returncode:
        sys.exit(status)


def side_by_side() -> None:
    _run("peers")


def memory() -> None:
    _run("long_crawl")
