"""The base of webcrawl's Scrapy components, which gives each the parts that it uses."""

from dataclasses import dataclass
from typing import Self, cast

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.worker.worker import Worker, assembled


def worker_of(crawler: Crawler) -> Worker:
    for addon in crawler.addons.addons:
        if isinstance(worker := getattr(addon, "worker", None), Worker):
            return worker
    raise NotConfigured("it needs webcrawl.addon.Addon in ADDONS")


@dataclass(eq=False)
class Component:
    """A dataclass whose fields name what it uses.

    A field is `crawler`, `settings`, `worker`, or the name of one of the worker's parts.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        worker = worker_of(crawler)
        return assembled(cls, worker, crawler=crawler, settings=crawler.settings, worker=worker)

    @classmethod
    def shared(cls, crawler: Crawler) -> Self:
        """Return the crawler's one instance, for a helper that several components use."""
        instances = vars(crawler).setdefault("webcrawl_shared", {})
        if cls not in instances:
            instances[cls] = cls.from_crawler(crawler)
        return cast(Self, instances[cls])
