"""The programs that webcrawl is measured beside. They are installed in the user's cache folder."""

from pathlib import Path

from benchmarks.ground.cache import built, pip_install, programs
from benchmarks.ground.processes import run

RELEASE = "f267a34"  # This commit is the release of format 1.

_PACKAGES = {"crawlee-parsel": "crawlee[parsel]==1.11.0", "crawlberg": "crawlberg==1.12.0"}


def python_with(name: str) -> Path:
    pip_install(name, _PACKAGES[name])
    return programs(name) / "bin/python"


def released() -> list[object]:
    """Return the `webcrawl` command of the earlier release, with its own pinned dependencies."""
    checkout = programs("webcrawl-released")

    def build() -> None:
        run("git", "clone", "--quiet", Path(__file__).parents[1], checkout)
        run("git", "-C", checkout, "checkout", "--quiet", RELEASE)
        run(checkout / "run", "python", "-m", "compileall", "-q", checkout / "webcrawl")

    with built(checkout, RELEASE, build):
        # Scrapy takes its project from the scrapy.cfg in the working directory.
        return ["env", "-C", checkout, checkout / ".venv/bin/webcrawl"]


def install() -> None:
    for name in _PACKAGES:
        python_with(name)
    released()
