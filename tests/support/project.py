"""The components of a user's project, which replace webcrawl's own or work beside them."""

import asyncio
import copy
import dataclasses

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem, IgnoreRequest

from webcrawl.items import Page
from webcrawl.middlewares.directives import DirectivesMiddleware
from webcrawl.middlewares.pacing import PacingMiddleware
from webcrawl.middlewares.url_filter import UrlFilterMiddleware
from webcrawl.pipelines.duplicates import DuplicatesPipeline
from webcrawl.pipelines.storage import StoragePipeline
from webcrawl.worker.flow.flow import Flow


def without(component):
    """Return the value of a setting that disables a component."""
    return {_path(component): None}


def instead(subclass, priority):
    """Return the value of a setting that puts a subclass in the place of its base."""
    return without(subclass.__base__) | beside(subclass, priority)


def beside(component, priority):
    return {_path(component): priority}


def _path(component):
    return f"{component.__module__}.{component.__name__}"


class StricterFilter(UrlFilterMiddleware):
    def get_processed_request(self, request, response):
        if "drafts" in request.url:
            return None
        return super().get_processed_request(request, response)


class LaxerFilter(UrlFilterMiddleware):
    def get_processed_request(self, request, response):
        if "wanted" in request.url:
            return request
        return super().get_processed_request(request, response)


class RewritingFilter(UrlFilterMiddleware):
    def get_processed_request(self, request, response):
        request = request.replace(url=request.url.partition("?")[0])
        return super().get_processed_request(request, response)


class DirectivesExceptInDocs(DirectivesMiddleware):
    def process_response(self, request, response):
        if "/docs" in request.url:
            return response
        return super().process_response(request, response)


class SlowerPacing(PacingMiddleware):
    def delay(self, host):
        return super().delay(host) + 0.3


class FailsOnAResponse:
    def process_response(self, request, response):
        if "secret" in request.url:
            raise IgnoreRequest
        return response


class DuplicatesExceptPrintViews(DuplicatesPipeline):
    async def process_item(self, item):
        return item if "print" in item.url else await super().process_item(item)


class StorageExceptDrafts(StoragePipeline):
    def process_item(self, item):
        return item if "draft" in item.url else super().process_item(item)


class StorageSlowToPassDraftsOver(StoragePipeline):
    """It holds a draft for long enough to be overtaken by the published page."""

    async def process_item(self, item):
        if "draft" in item.url:
            await asyncio.sleep(1)
            return item
        return super().process_item(item)


class DropsAll:
    def process_item(self, item):
        raise DropItem("not wanted")


class TitleAsAList:
    def process_item(self, item):
        return dataclasses.replace(item, title=item.title.split())


class BreaksTheEndOfALease:
    """Stands for a fault in webcrawl itself, after the components are through with a page."""

    def process_item(self, item):
        Flow._learn = lambda *_: 1 / 0
        return item


COPIERS = {
    "replace": dataclasses.replace,
    "deepcopy": copy.deepcopy,
    "constructor": lambda page: Page(**dataclasses.asdict(page)),
    "dict": lambda page: ItemAdapter(page).asdict(),
}


class EditsACopy:
    """Returns a copy, made in the way that the setting COPIER names, with an upper-case title."""

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.copy = COPIERS[crawler.settings["COPIER"]]
        return self

    def process_item(self, item):
        edited = self.copy(item)
        ItemAdapter(edited)["title"] = item.title.upper()
        return edited
