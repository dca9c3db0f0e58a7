"""The URL filter: a spider middleware that keeps each refusal with its reason."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from webcrawl.addon import worker_of
from webcrawl.requests import entry_of


class UrlFilterMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = worker_of(crawler)

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        return request if self._worker.admits(entry_of(request)) else None
