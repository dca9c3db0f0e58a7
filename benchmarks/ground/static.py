"""A web server for sites that are only files."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground.processes import BACK, server


def static_server(folder: Path) -> AbstractContextManager[None]:
    """Serve the files in the folder's `site`."""
    options = ("--directory", "site", "--bind", *BACK)
    return server(sys.executable, "-m", "http.server", *options, folder=folder)
