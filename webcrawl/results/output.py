"""Output to a file or to standard output."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from webcrawl.core.errors import UserError

# JSON leaves these as they are, but terminals act on them, or readers take them for line ends.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write_json_lines(rows: Iterable[Any], path: Path | None) -> int:
    count = 0
    with opened(path) as file:
        for row in rows:
            file.write(as_json(row).encode() + b"\n")
            count += 1
    return count


@contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """Open a file for writing. No path, or `-`, means standard output."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with writing(path), path.open("wb") as file:
        yield file


@contextmanager
def writing(path: Path | None) -> Iterator[None]:
    """Turn an OSError in the block into a message that names the path."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} could not be written: {error.strerror}.") from None
