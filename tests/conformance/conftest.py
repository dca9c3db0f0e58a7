"""Public test data, which lives outside the project. Its URLs are parsed, and never fetched."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def data():
    if not (folder := os.environ.get("WEBCRAWL_CONFORMANCE_DIR")):
        pytest.skip("WEBCRAWL_CONFORMANCE_DIR is not set")
    return Path(folder)
