"""File names for URLs, under one folder that nothing in a URL can lead out of."""

import hashlib
import re
from pathlib import Path
from urllib.parse import unquote

from webcrawl.core.errors import UserError
from webcrawl.urls.resolve import authority_of, target_of

_UNSAFE = re.compile(r"[^\w.~+,=@() -]|^[.\s-]|[.\s]$")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # Windows reserves these.
_LONGEST_NAME = 100  # This is counted in bytes.
_DEEPEST = 20


class Folder:
    """A folder of exported files, which counts them in `files`."""

    def __init__(self, path: Path) -> None:
        """Create the folder. It must be empty, so nothing is overwritten and no link followed."""
        self._path, self.files = path, 0
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise UserError(f"{path} is not an empty folder. Name a new one, or empty it.")
        path.mkdir(parents=True, exist_ok=True)

    def write(self, url: str, ending: str, content: bytes) -> None:
        """Write a URL's file. If its name or its folder's is taken, a hash sets it apart."""
        self.files += 1
        path, _, query = target_of(url).partition("?")
        *folders, last = (unquote(part) for part in path.split("/")[1:])
        host = self._path / _safe(authority_of(url))
        folder = host.joinpath(*map(_safe, filter(None, folders[:_DEEPEST])))
        stem = _safe(f"{last or 'index'}?{unquote(query)}" if query else last or "index")
        stem = re.sub(rf"(?i)({re.escape(ending)}|\.x?html?)$", "", stem)
        marked = f"{stem}-{hashlib.sha256(url.encode()).hexdigest()[:10]}"
        for place in (folder / (stem + ending), folder / (marked + ending)):
            try:
                return _create(place, content)
            except (FileExistsError, NotADirectoryError):
                continue
        return _create(host / (marked + ending), content)


def _create(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return ("_" if _DEVICE.fullmatch(short) else "") + _UNSAFE.sub("_", short)
