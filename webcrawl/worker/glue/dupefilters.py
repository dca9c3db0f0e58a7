"""What makes two requests of a user's own spider the same."""

import copy
import logging
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import RequestFingerprinter
from w3lib.url import canonicalize_url

from webcrawl.frontier.contract import Store
from webcrawl.frontier.state import Value
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.session_ids import key_alone
from webcrawl.worker.glue.component import Component
from webcrawl.worker.plan import Plan

logger = logging.getLogger(__name__)

_IS_EXACT = Value("exact requests", 0)


@dataclass(eq=False)
class Sameness(Component):
    """The frontier drops a request whose key and salt it has had. The project decides the salt."""

    crawler: Crawler
    plan: Plan
    store: Store

    def __post_init__(self) -> None:
        self._is_exact = self.plan.manifest.own_spider and _is_exact(self.store)
        self._filter = _own_filter(self.crawler) if self.plan.manifest.own_spider else None
        if self._filter and not self._is_exact:
            self._filter = None
            logger.warning("DUPEFILTER_CLASS is ignored, since this job was begun without it.")
        if self.leaves_all_to_filter and (self.plan.resumed or self.plan.manifest.redis_url):
            logger.warning(
                "DUPEFILTER_CLASS knows only this start's requests, so it may let through one that "
                "was made before. REQUEST_FINGERPRINTER_CLASS holds across resumes and workers."
            )

    @property
    def leaves_all_to_filter(self) -> bool:
        """Whether the project's filter has an idea of its own, which no salt can stand for."""
        if self._filter is None:
            return False
        return type(self._filter).request_seen is not RFPDupeFilter.request_seen

    def is_dropped(self, request: Request) -> bool:
        if not (self._filter and self.leaves_all_to_filter) or request.dont_filter:
            return False
        if is_seen := self._filter.request_seen(request):
            assert self.crawler.spider
            self._filter.log(request, self.crawler.spider)
        return bool(is_seen)

    def salt(self, request: Request, url: str) -> str:
        """Return what tells a request from others with its key, if the project would do that."""
        if isinstance(self._filter, RFPDupeFilter):
            return self._filter.request_fingerprint(request)
        fingerprinter = self.crawler.request_fingerprinter
        if type(fingerprinter) is not RequestFingerprinter:
            return fingerprinter.fingerprint(request).hex()
        if not self._is_exact or (key := key_alone(url)) == url:
            return ""
        exact = canonicalize_url(url)
        return "" if exact == canonicalize_url(key) else f"{fingerprint(exact):x}"

    def salt_of_redirect(self, request: Request, target: str) -> str:
        return self.salt(request.replace(url=target), target) if self._is_exact else ""


def _is_exact(store: Store) -> bool:
    """Return whether requests are told apart as Scrapy would. An older job keeps its own way."""
    if not _IS_EXACT.read(store) and not store.tally().moves:
        _IS_EXACT.write(store, 1)
    return bool(_IS_EXACT.read(store))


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
