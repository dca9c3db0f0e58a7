"""File names for URLs, under one folder that nothing in a URL can lead out of."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from webcrawl.core.errors import UserError
from webcrawl.urls.resolve import authority_of, target_of

_UNSAFE = re.compile(r"[^\w.~+,=@() -]|^[.\s-]|[.\s]$")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # Windows reserves these.
_ROUTE_MARK = re.compile(r"/?#!?/?")
_LONGEST_NAME = 100  # This is counted in bytes.
_DEEPEST = 20


class Folder:
    """A folder of exported files, which counts them in `files`."""

    def __init__(self, path: Path, *, may_hold_files: bool = False) -> None:
        self._path, self.files = path, 0
        if path.is_file() or (path.is_dir() and any(path.iterdir()) and not may_hold_files):
            raise UserError(
                f"{path} is not an empty folder. Name a new one, or empty it. To bring a folder of "
                "Markdown up to date, add --update."
            )
        path.mkdir(parents=True, exist_ok=True)
        self._links: set[Path] = set()  # No file is written through one of these.

    def existing(self, ending: str) -> Iterator[Path]:
        """Yield the ordinary files with this ending, and note the symbolic links on the way."""
        for root, folders, files in os.walk(self._path):
            for path in (Path(root, name) for name in (*folders, *files)):
                if path.is_symlink():
                    self._links.add(path)
                elif path.name.endswith(ending) and path.is_file():
                    yield path

    def places_for(self, url: str, ending: str) -> list[Path]:
        """Return where a URL's file may go. If its name or folder is taken, it gets a hash."""
        path, _, query = _ROUTE_MARK.sub("/", target_of(url)).partition("?")
        *folders, last = (unquote(part) for part in path.split("/")[1:])
        host = self._path / _safe(authority_of(url))
        folder = host.joinpath(*map(_safe, filter(None, folders[:_DEEPEST])))
        stem = _safe(f"{last or 'index'}?{unquote(query)}" if query else last or "index")
        stem = re.sub(rf"(?i)({re.escape(ending)}|\.x?html?)$", "", stem)
        marked = f"{stem}-{hashlib.sha256(url.encode()).hexdigest()[:10]}{ending}"
        return [folder / (stem + ending), folder / marked, host / marked, self._path / marked]

    def write(self, url: str, ending: str, content: bytes) -> None:
        """Write a URL's file, without overwriting any."""
        self.files += 1
        *places, last = self.places_for(url, ending)
        for place in places:
            if not self._links or self._links.isdisjoint(place.parents):
                with suppress(FileExistsError, NotADirectoryError):
                    return _create(place, content)
        return _create(last, content)

    def replace(self, path: Path, content: bytes) -> None:
        self.files += 1
        _create(draft := path.with_name(f".{secrets.token_hex(8)}"), content)
        draft.replace(path)

    def remove(self, path: Path) -> None:
        """Remove a file, and the folders that this leaves empty."""
        path.unlink()
        with suppress(OSError):
            while (path := path.parent) != self._path:
                path.rmdir()


def _create(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return ("_" if _DEVICE.fullmatch(short) else "") + _UNSAFE.sub("_", short)
