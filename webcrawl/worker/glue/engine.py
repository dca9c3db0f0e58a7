"""The two things that webcrawl needs from Scrapy's engine and that it offers no API for.

This is the only file that touches Scrapy's private names, and a test checks that they exist.
"""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, it asks an idle one every 5 s."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def when_processed(crawler: Crawler, callback: Callable[[Request], None]) -> None:
    """Call back when the engine is through with a request, whichever way that went.

    By then its callback or errback has run, the requests that it yielded are with the
    scheduler, and its items have left the pipelines.
    """
    slot: Any = crawler.engine._slot
    remove_request = slot.remove_request

    def notify_and_remove(request: Request) -> None:
        try:
            callback(request)
        finally:
            remove_request(request)

    slot.remove_request = notify_and_remove
