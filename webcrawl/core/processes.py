"""What a child process needs in order to import what this one does."""

import os
import sys


def python_path() -> str:
    """Return this process's import path, which under scrapyd has the egg on it."""
    return os.pathsep.join(entry or "." for entry in sys.path)
