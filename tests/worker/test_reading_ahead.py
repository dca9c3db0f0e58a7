"""Fetching waits for reading, so that what a page teaches applies soon on any machine."""

import time

import psutil

from tests.support.crawling import wait_until
from tests.support.site import article, links, plain


def test_a_host_is_not_asked_for_many_pages_while_none_is_read(serve, crawl):
    pages = {f"/{n}": article(n) for n in range(40)}
    site = serve({"/": links(*pages), "/robots.txt": plain(""), **pages})
    site.hold_after(2)
    process = crawl.start(site, WEBCRAWL_SITEMAPS=False, WEBCRAWL_READ_TIMEOUT=10_000)
    wait_until(lambda: site.is_holding)
    [reader] = psutil.Process(process.popen.pid).children()
    reader.suspend()
    try:
        site.release()
        wait_until(lambda: len(site.asked) > 8)
        time.sleep(0.5)  # A crawl that did not wait would fetch the rest meanwhile.
        assert len(site.asked) < 14
    finally:
        reader.resume()

    process.wait()
    assert set(site.asked) == {"/", *pages}
