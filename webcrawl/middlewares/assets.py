"""Assets: what an archived page or style sheet needs in order to be shown."""

from dataclasses import dataclass

from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.core.containers import Recent
from webcrawl.documents.directives import Directives
from webcrawl.middlewares.base import AfterParse
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.resources import asset_entries
from webcrawl.worker.subresources import Subresources

_NOT_ARCHIVED = Directives.NOINDEX | Directives.NOARCHIVE


@dataclass(eq=False)
class AssetMiddleware(AfterParse):
    plan: Plan
    links: LinkQueue
    subresources: Subresources

    def __post_init__(self) -> None:
        if not self.plan.options.assets:
            raise NotConfigured
        self._offered: Recent[str, None] = Recent(20_000)

    def after_parse(self, page: Parsed, response: Response) -> None:
        if not page.is_wanted or page.restrictions & _NOT_ARCHIVED:
            return
        for entry in asset_entries(page.entry, page.reading.assets):
            is_known = entry.key in self._offered or self.subresources.has_answered(entry)
            if not is_known and self.links.add(entry):
                self._offered[entry.key] = None
