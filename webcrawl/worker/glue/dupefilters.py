"""What makes two requests of a user's own spider the same."""

import copy
import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import RequestFingerprinter
from w3lib.url import canonicalize_url

from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.session_ids import key_alone

logger = logging.getLogger(__name__)


def exact_salt(url: str) -> str:
    """Return what tells a URL from others with its key, if Scrapy would tell them apart."""
    if (key := key_alone(url)) == url or canonicalize_url(key) == (exact := canonicalize_url(url)):
        return ""
    return f"{fingerprint(exact):x}"


class Sameness:
    """The frontier drops a request whose key and salt it has had. The project decides the salt."""

    def __init__(self, crawler: Crawler, *, own_spider: bool) -> None:
        self._crawler = crawler
        self._filter = _own_filter(crawler) if own_spider else None

    @property
    def has_own_filter(self) -> bool:
        return self._filter is not None

    def is_dropped(self, request: Request) -> bool:
        if self._filter is None or request.dont_filter or not self._filter.request_seen(request):
            return False
        assert self._crawler.spider
        self._filter.log(request, self._crawler.spider)
        return True

    def salt(self, request: Request, url: str) -> str:
        fingerprinter = self._crawler.request_fingerprinter
        if type(fingerprinter) is RequestFingerprinter:
            return exact_salt(url)
        return fingerprinter.fingerprint(request).hex()


def _own_filter(crawler: Crawler) -> BaseDupeFilter | None:
    kind = load_object(crawler.settings["DUPEFILTER_CLASS"])
    if kind is RFPDupeFilter or kind.__module__.startswith(
        "scrapy_redis"
    ):  # The frontier does that.
        return None
    # It gets no JOBDIR. After a crash, its file could hold requests that the frontier never got.
    forgetful = copy.copy(crawler)
    forgetful.settings = crawler.settings.copy()
    forgetful.settings.frozen = False
    forgetful.settings.set("JOBDIR", None, priority="cmdline")
    made: BaseDupeFilter = build_from_crawler(kind, forgetful)
    made.open()
    return made
