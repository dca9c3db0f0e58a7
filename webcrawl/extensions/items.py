"""Keeping the items of a user's spider in the job, in the commit of the page that they are from."""

from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.addon import Component
from webcrawl.items import Page, as_json
from webcrawl.repository.visit import Yield
from webcrawl.spiders.site import SiteSpider
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.glue.requests import ticket_of


class Items(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if crawler.spidercls is SiteSpider and not crawler.settings.getdict("SPIDER_MIDDLEWARES"):
            # It yields nothing but pages.
            raise NotConfigured
        crawler.signals.connect(self._keep, signals.item_scraped)

    def _keep(self, item: Any, response: Any) -> None:
        """`response` is a Failure for an errback's item, and None for one from `Spider.start`."""
        if isinstance(item, Page):
            return
        text = as_json(item)
        if ticket := response is not None and ticket_of(response.request):
            ticket.items.append(text)
        else:
            self.worker.committer.group.items.append(Yield.of(fingerprint(text), [text], True))
