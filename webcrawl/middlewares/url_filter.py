"""The URL filter: the spider middleware that every link passes on its way to the frontier."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from webcrawl.worker.glue.component import worker_of
from webcrawl.worker.glue.requests import links_in, request_for


class UrlFilterMiddleware(BaseSpiderMiddleware):
    """Drops the links that the rules in policy/admission.py refuse, and keeps the reasons.

    A request stands for many links only if no other component can see it. So a subclass gets one
    request for each link.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.links = worker_of(crawler).links

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        # A spider's own request meets the same rules in the scheduler, as an errback's must too.
        found = links_in(request)
        admitted = [link for link in found if self.links.admits(link)]
        if len(admitted) == len(found):
            return request
        return request_for(admitted) if admitted else None
