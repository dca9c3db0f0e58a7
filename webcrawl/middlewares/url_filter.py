"""The URL filter: a spider middleware that keeps each refusal with its reason."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from webcrawl.addon import worker_of
from webcrawl.policy.entry import Entry
from webcrawl.worker.glue.requests import START, carried_by, ticket_of
from webcrawl.worker.glue.saved_requests import META_KEY


class UrlFilterMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = worker_of(crawler)

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        entry = carried_by(request)
        if isinstance(entry, Entry) and not (request.callback or request.cb_kwargs):
            return request if self._worker.admits(entry) else None
        # A spider's own request is judged by the scheduler, which an errback's reach as well.
        request.meta[META_KEY] = START if response is None else ticket_of(response)
        return request
