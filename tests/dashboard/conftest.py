import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import installed
from webcrawl.worker.browser.launch import ISOLATION

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def browser():
    arguments = [f"{one}, EXCLUDE 127.*" if "MAP" in one else one for one in ISOLATION]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium"), args=arguments)


@pytest.fixture
def tab(browser):
    """Yield a page. A script's error or a breach of the content security policy fails the test."""
    page, complaints = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on(
        "console", lambda line: "Content Security" in line.text and complaints.append(line.text)
    )
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    yield page
    page.close()
    assert complaints == []
