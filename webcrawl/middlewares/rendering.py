"""Pages that scripts build: what the browser makes of one is read in the place of its source."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.read import AS_RENDERED
from webcrawl.documents.shells import is_spoilt
from webcrawl.fetch.messages import NotNowError
from webcrawl.middlewares.base import AfterParse, Step
from webcrawl.worker.flow.decisions import PutBack
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.glue.responses import recast
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources


@dataclass(eq=False)
class RenderingMiddleware(AfterParse):
    crawler: Crawler
    plan: Plan
    parser: Parser
    turns: Turns
    subresources: Subresources
    counts: Counter[str]
    fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        if not self.plan.renders:
            raise NotConfigured
        from webcrawl.worker.browser.chromium import Chromium  # It needs the `render` extra.

        self._browser = Chromium(self.crawler, self.plan, self.subresources)

    async def after_parse(self, page: Parsed, response: Response) -> Step:
        if not self._is_wanted(page):
            return None
        self.turns.flush(page)  # Its scripts need turns at the same host.
        try:
            return await self._render(page, response)
        except Exception as error:
            if not isinstance(error, NotNowError):
                self.fail(error)
            return PutBack()

    def _is_wanted(self, page: Parsed) -> bool:
        is_html = page.entry.role is Role.PAGE and page.is_html
        is_needed = page.options.render == "always" or page.reading.is_shell
        return is_html and is_needed and page.entry.is_plain and not page.exchange.cut_by

    async def _render(self, page: Parsed, response: Response) -> Step:
        source = page.reading
        markup, leads, is_whole, went_without = await self._browser.render(page)
        unbuilt = replace(source.document, links=(*source.document.links, *leads))
        failed = source._replace(document=unbuilt, flaw=Reason.RENDER_FAILED, is_rendered=True)
        if markup is None:
            return replace(page, reading=failed)
        body = markup.encode(errors="replace")[: self.plan.size_limit]
        reading = await self.parser.parse(page.entry, AS_RENDERED, body)
        if went_without and is_spoilt(reading.document.text, source.document.text):
            return replace(page, reading=failed)
        document = replace(
            reading.document,
            media_type=source.document.media_type,
            links=tuple(dict.fromkeys([*reading.document.links, *unbuilt.links])),
            canonical=reading.document.canonical or source.document.canonical,
            directives=reading.document.directives | source.document.directives,
            markup=markup,
        )
        reading = reading._replace(
            document=document,
            flaw=None if is_whole else Reason.RENDER_FAILED,
            assets=(*source.assets, *reading.assets),
            is_rendered=True,
        )
        self.counts["rendered"] += 1
        return replace(page, reading=reading), recast(
            response, HtmlResponse, body, encoding="utf-8"
        )
