"""The base of webcrawl's Scrapy components, which gives each the parts that it uses."""

from dataclasses import dataclass, fields
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.worker.worker import Worker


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
        given = {"crawler": crawler, "settings": crawler.settings, "worker": worker}
        names = (field.name for field in fields(cls) if field.init)
        return cls(**{n: given[n] if n in given else getattr(worker, n) for n in names})
