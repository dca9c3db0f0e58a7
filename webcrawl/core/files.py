"""Writing files so that they survive a crash, and telling why one cannot be used."""

import os
import secrets
import time
from pathlib import Path
from typing import IO

from webcrawl.core.errors import UserError


def check_access(path: Path, mode: int = os.R_OK) -> None:
    if path.exists() and not os.access(path, mode):
        raise forbidden(path, "read" if mode == os.R_OK else "changed")


def forbidden(path: Path, how: str = "read") -> UserError:
    return UserError(
        f"{path} cannot be {how}: permission denied. Run the command as the job's owner, or have "
        f"them allow it, as with `chmod -R a+{'rX' if how == 'read' else 'rwX'}`."
    )


def write_whole(path: Path, text: str) -> None:
    """Replace a file's content, so that a crash leaves either the old content or the new."""
    draft = path.with_suffix(".new")
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def copy_bytes(source: IO[bytes], target: IO[bytes], count: int) -> None:
    """Copy exactly `count` bytes, or raise EOFError."""
    while count > 0:
        if not (chunk := source.read(min(count, 1024**2))):
            raise EOFError("the file is too short")
        count -= target.write(chunk)


def sync_directory(path: Path) -> None:
    """Make the names in a directory survive a power cut."""
    directory = os.open(path, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)


def unused_path(parent: Path, stem: str) -> Path:
    path = parent / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    while path.exists():
        path = path.with_name(f"{path.name}-{secrets.token_hex(1)}")
    return path
