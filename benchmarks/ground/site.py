"""A filled application that runs behind the recorder."""

import datetime
import inspect
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from benchmarks.ground import cache, pages, repository
from benchmarks.ground.application import Application
from benchmarks.ground.handler import listening
from benchmarks.ground.processes import FRONT, GroundError, run
from benchmarks.ground.recorder import Recorder

App = TypeVar("App", bound=Application, covariant=True)


@dataclass(frozen=True)
class Site(Generic[App]):
    app: App
    recorder: Recorder
    output: Path  # the folder for the job, the request log and the like


def install(kind: type[Application]) -> None:
    """Check what an application needs, and install it. Call it outside the namespace."""
    if missing := kind.missing():
        raise GroundError(f"{kind.name} needs {', '.join(missing)}. See docs/proving-ground.md.")
    kind.install()


def _recipe(kind: type[Application]) -> str:
    """Return what a filled state depends on. The date is part of it because sites show ages."""
    module = Path(inspect.getfile(kind))
    sources = [*module.parent.glob(f"{module.stem}*.*"), pages.__file__, repository.__file__]
    texts = [Path(source).read_text() for source in sorted(map(str, sources))]
    return "".join([str(datetime.date.today()), *texts])


def _copy_filled(kind: type[Application], folder: Path) -> None:
    filled = cache.ROOT / "filled" / kind.name

    def fill() -> None:
        filled.mkdir()
        kind(filled).fill()

    with cache.built(filled, _recipe(kind), fill):
        run("cp", "--archive", f"{filled}/.", folder)


@contextmanager
def started(kind: type[App], output: Path, *, private: bool = False) -> Iterator[Site[App]]:
    """Serve a new copy of the filled application. Call it only inside the namespace."""
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="ground-") as folder:
        _copy_filled(kind, Path(folder))
        app, recorder = kind(Path(folder)), Recorder(output / "requests.log")
        try:
            with app.serve(private=private), listening(FRONT, recorder.answer):
                yield Site(app, recorder, output)
        finally:
            for log in app.folder.glob("server.log"):
                shutil.copy(log, output)
