"""What becomes of the items that come out of the last pipeline."""

from dataclasses import dataclass
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.core.outcomes import Reason
from webcrawl.items import Page, as_json
from webcrawl.repository.visit import Yield
from webcrawl.spiders.site import SiteSpider
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.committer import Committer
from webcrawl.worker.flow.decisions import Refuse
from webcrawl.worker.flow.flow import Flow
from webcrawl.worker.flow.pages import PagesInFlight
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import context_of


@dataclass(eq=False)
class Items(Component):
    crawler: Crawler
    flow: Flow
    pages: PagesInFlight
    committer: Committer

    def __post_init__(self) -> None:
        crawler, settings = self.crawler, self.crawler.settings
        if crawler.spidercls is not SiteSpider or settings.getdict("SPIDER_MIDDLEWARES"):
            crawler.signals.connect(self._keep, signals.item_scraped)
        if settings.getdict("ITEM_PIPELINES"):
            crawler.signals.connect(self._note_unstored, signals.item_scraped)

    def _keep(self, item: Any, response: Any) -> None:
        """Keep a spider's own item in the job, in the commit of the page that yielded it.

        `response` is a Failure for an errback's item, and None for one from `Spider.start`.
        """
        if isinstance(item, Page):
            return
        text = as_json(item)
        if response is not None and (context := context_of(response.request)):
            self.flow.add_item(context.page, text)
        else:
            self.committer.group.items.append(Yield.of(fingerprint(text), [text], True))

    def _note_unstored(self, item: Any) -> None:
        """Record a page that the storage pipeline has passed over, as a subclass of it may."""
        if context := self.pages.undecided(item):
            context.decide(Refuse(Reason.NOT_STORED))
