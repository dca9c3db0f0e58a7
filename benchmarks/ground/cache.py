"""Third-party programs and filled applications, which are kept in the user's cache folder."""

import fcntl
import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.ground.processes import run

ROOT = user_cache_path("webcrawl-ground")


@contextmanager
def built(folder: Path, recipe: str, build: Callable[[], object]) -> Iterator[None]:
    """Build the folder anew unless it was built from this recipe, and keep it so in the block."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp, digest = folder / "stamp", hashlib.sha256(recipe.encode()).hexdigest()
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest:
            shutil.rmtree(folder, ignore_errors=True)
            build()
            stamp.write_text(digest)  # It comes last, so that an interrupted build starts again.
        yield


def programs(name: str) -> Path:
    return ROOT / "programs" / name


def _install(name: str, packages: tuple[str, ...], *commands: tuple[object, ...]) -> None:
    def build() -> None:
        print(f"Installing {' '.join(packages)} in {programs(name)}.", file=sys.stderr)
        for command in commands:
            run(*command)

    with built(programs(name), " ".join(packages), build):
        pass


def pip_install(name: str, *packages: str) -> None:
    venv = (sys.executable, "-m", "venv", programs(name))
    _install(name, packages, venv, (programs(name) / "bin/pip", "install", *packages))


def npm_install(name: str, *packages: str) -> None:
    options = ("--prefix", programs(name), "--ignore-scripts", "--no-audit", "--no-fund")
    _install(name, packages, ("npm", "install", *options, *packages))


def conda_install(name: str, *packages: str) -> None:
    options = ("--yes", "--prefix", programs(name), "--channel", "conda-forge")
    _install(name, packages, ("micromamba", "create", *options, *packages))
