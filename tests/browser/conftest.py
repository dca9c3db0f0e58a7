import pytest

from tests.support.servers import installed


@pytest.fixture(autouse=True, scope="session")
def chromium():
    return installed("chromium", "chromium-browser", "google-chrome")
