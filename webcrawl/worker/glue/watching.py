"""Scrapy's signals during a download, by which a project may stop it."""

import logging

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from twisted.python.failure import Failure

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import Head
from webcrawl.worker.glue.responses import headers_of

logger = logging.getLogger(__name__)

STOP_KEY = "webcrawl_stop"  # The meta holds the StopDownload here, until the response is judged.


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return any(True for _ in liveReceivers(getAllReceivers(crawler, signal)))


class Watch:
    """Tells the project about one download."""

    def __init__(self, crawler: Crawler, request: Request, warn_size: int) -> None:
        self._crawler = crawler
        self._request = request
        self._room = warn_size  # A warning is due once so many more bytes have come.

    def on_head(self, head: Head) -> Reason | None:
        if not has_receivers(self._crawler, signals.headers_received):
            return None
        details = {"headers": headers_of(head), "body_length": head.content_length}
        return self._send(signals.headers_received, **details)

    def on_piece(self, data: bytes) -> Reason | None:
        if 0 < self._room < len(data):
            logger.warning("%s is larger than DOWNLOAD_WARNSIZE.", self._request.url)
        self._room -= len(data)
        if not has_receivers(self._crawler, signals.bytes_received):
            return None
        return self._send(signals.bytes_received, data=data)

    def _send(self, signal: object, **details: object) -> Reason | None:
        crawler, request = self._crawler, self._request
        for _, result in crawler.signals.send_catch_log(
            signal, request=request, spider=crawler.spider, dont_log=StopDownload, **details
        ):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                request.meta[STOP_KEY] = result.value
                return Reason.STOPPED
        return None
