"""Assets: what an archived page, style sheet or script needs in order to be shown."""

from dataclasses import dataclass

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.core import media_types
from webcrawl.core.containers import Recent
from webcrawl.core.outcomes import Role
from webcrawl.documents.directives import Directives
from webcrawl.middlewares.base import AfterParse, BeforeFetch
from webcrawl.worker.flow.decisions import Skip
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Leased, Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.resources import asset_entries
from webcrawl.worker.subresources import Subresources

_CODE = (media_types.CSS, *media_types.SCRIPTS)
_NOT_ARCHIVED = Directives.NOINDEX | Directives.NOARCHIVE


@dataclass(eq=False)
class AssetMiddleware(BeforeFetch, AfterParse):
    """Queues assets. One that the browser wants too is fetched once, by whichever comes first."""

    plan: Plan
    links: LinkQueue
    subresources: Subresources

    def __post_init__(self) -> None:
        if not self.plan.options.assets:
            raise NotConfigured
        self._offered: Recent[str, None] = Recent(20_000)

    def before_fetch(self, page: Leased, request: Request) -> Skip | None:
        is_known = self._is_queued_asset(page) and self.subresources.has_fetched(page.entry)
        return Skip() if is_known and not page.entry.history else None

    def after_parse(self, page: Parsed, response: Response) -> None:
        if self._is_queued_asset(page) and page.reading.document.media_type in _CODE:
            self.subresources.keep(page.entry, page.exchange)
        if not page.is_wanted or page.restrictions & _NOT_ARCHIVED:
            return
        for entry in asset_entries(page.entry, page.reading.assets):
            is_known = entry.key in self._offered or self.subresources.has_fetched(entry)
            if not is_known and self.links.add(entry):
                self._offered[entry.key] = None

    def _is_queued_asset(self, page: Leased) -> bool:
        is_asset = self.plan.renders and page.entry.role is Role.ASSET and not page.probe
        return is_asset and not self.subresources.awaits(page.lease)
