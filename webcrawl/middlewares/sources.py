"""The spider middleware that marks each of a spider's own requests with where it came from."""

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from webcrawl.worker.glue.requests import START, context_of, links_in
from webcrawl.worker.glue.saved_requests import META_KEY


class SourceMiddleware(BaseSpiderMiddleware):
    """The scheduler takes a request's depth, parent and trust from this mark."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        if not links_in(request):
            request.meta[META_KEY] = START if response is None else context_of(response)
        return request
