"""What is asked of a place that keeps named objects, and a folder as such a place."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from webcrawl.core.files import sync_directory


class StorageError(Exception):
    """The storage did not do what was asked. The same can be tried again."""


class Objects(Protocol):
    """Objects whose names are paths. One appears whole or not at all, and then lasts."""

    def put(self, name: str, content: IO[bytes]) -> None: ...

    def get(self, name: str, into: IO[bytes]) -> bool:
        """Copy an object to a file, and return whether there is such an object."""

    def names(self, folder: str, after: str = "") -> list[str]:
        """Return the names in a folder that sort after the given one, with those of folders."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, name: str, content: IO[bytes]) -> None:
        path = self._root / name
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        with _translated():
            _make(path.parent)
            try:
                with draft.open("xb") as file:
                    shutil.copyfileobj(content, file, 1024**2)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            sync_directory(path.parent)

    def get(self, name: str, into: IO[bytes]) -> bool:
        with _translated():
            try:
                file = (self._root / name).open("rb")
            except FileNotFoundError:
                return False
            with file:
                shutil.copyfileobj(file, into, 1024**2)
        return True

    def names(self, folder: str, after: str = "") -> list[str]:
        with _translated():
            try:
                found = [path.name for path in (self._root / folder).iterdir()]
            except FileNotFoundError:
                return []
        return sorted(name for name in found if name > after and not name.startswith("."))


def _make(folder: Path) -> None:
    if not folder.is_dir():
        _make(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_directory(folder.parent)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(error.strerror or str(error)) from error
