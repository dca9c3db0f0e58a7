"""PHP's own web server, which needs no system service."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground.processes import BACK, server


def php_server(
    folder: Path, root: Path, *arguments: object, env: Mapping[str, str] | None = None
) -> AbstractContextManager[None]:
    """Serve the scripts under `root`, with PHP's sessions in the folder's `sessions`."""
    (folder / "sessions").mkdir(exist_ok=True)
    options = ("-d", f"session.save_path={folder}/sessions", "-d", "memory_limit=512M")
    address = f"{BACK[0]}:{BACK[1]}"
    return server("php", *options, "-S", address, "-t", root, *arguments, folder=folder, env=env)
