"""The crawl that both benchmarks measure, and their way into the namespace."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.ground import namespace
from benchmarks.ground.application import Application
from benchmarks.ground.processes import ORIGIN, GroundError
from benchmarks.ground.site import Site

TABS = 4


def webcrawl_command(site: Site[Application]) -> list[str]:
    return [
        *(str(Path(sys.executable).with_name("webcrawl")), "crawl", ORIGIN + site.app.seed),
        *(f"--job={site.output / 'job'}", "--render=auto", "--delay=0"),
        f"--host-concurrency={TABS}",
    ]


def in_namespace(install: Callable[[], None], measure: Callable[[], None]) -> None:
    """Install with the network, and then measure with loopback alone."""
    try:
        if not namespace.is_entered():
            install()
        namespace.enter()
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # to end servers
        measure()
    except GroundError as error:
        sys.exit(str(error))
