"""Pages that scripts build: what the browser makes of one is read in the place of its source."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.read import AS_RENDERED, MAX_TEXT_SIZE
from webcrawl.documents.shells import Need
from webcrawl.fetch.messages import NotNowError
from webcrawl.middlewares.base import AfterParse, Step
from webcrawl.policy.rendering.learning import Trials, adds_to
from webcrawl.policy.rendering.outcome import Rendering
from webcrawl.policy.rendering.readiness import stands_in
from webcrawl.urls.routes import has_route
from webcrawl.worker.committer import Committer
from webcrawl.worker.flow.decisions import Defer, PutBack
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.glue.responses import recast
from webcrawl.worker.glue.signals import stop_waiting
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_WAIT_TO_RETRY = 1.0


@dataclass(eq=False)
class RenderingMiddleware(AfterParse):
    crawler: Crawler
    plan: Plan
    parser: Parser
    turns: Turns
    subresources: Subresources
    committer: Committer
    counts: Counter[str]
    fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        if not self.plan.renders:
            raise NotConfigured
        from webcrawl.worker.browser.renderer import Renderer  # It needs the `render` extra.

        agent = self.crawler.settings["USER_AGENT"]
        self._renderer = Renderer(self.plan, self.subresources, self.committer.add_refusal, agent)
        self._tabs = asyncio.Semaphore(self.plan.tuning.browser_tabs)
        self.crawler.signals.connect(self._renderer.stop, stop_waiting)
        self.crawler.signals.connect(self._renderer.close, signals.spider_closed)

    async def after_parse(self, page: Parsed, response: Response) -> Step:
        if not _is_wanted(page):
            return None
        self.turns.flush(page)  # Its scripts need turns at the same host.
        try:
            async with self._tabs:
                if not _is_wanted(page):  # The pages before it have shown that it would not gain.
                    return None
                rendering = await self._renderer.render(page)
            self.counts["rendered"] += 1
            return await self._read(page, response, rendering)
        except Exception as error:
            if not isinstance(error, NotNowError):
                self.fail(error)
            return PutBack()

    async def _read(self, page: Parsed, response: Response, rendering: Rendering) -> Step:
        source, trials = page.reading, _trials(page)
        if rendering.markup is None:
            return self._without_markup(page, rendering)
        body = rendering.markup.encode(errors="replace")[: MAX_TEXT_SIZE + 1]
        reading = await self.parser.parse(page.entry, AS_RENDERED, body)
        if rendering.lack and len(reading.document.text) < len(source.document.text) / 2:
            trouble = f"it lost most of its text, and {rendering.lack}"
            return self._without_markup(page, rendering._replace(trouble=trouble))
        document = rendering.joined(
            page.entry.key, source.document, reading.document, is_shell=source.is_empty_shell
        )
        is_in_doubt = rendering.was_held_back or (rendering.trouble and _shows_need(page))
        if trials and ((gained := adds_to(source.document, document)) or not is_in_doubt):
            trials.note(gained=gained)
            if not trials.has_gained:
                return None  # So its text is the same whether or not it was one of the trials.
        reading = reading._replace(
            document=document,
            flaw=Reason.RENDER_FAILED if rendering.trouble else None,
            trouble=rendering.trouble,
            assets=source.assets.plus(reading.assets),
            screenshot=rendering.screenshot,
            is_rendered=True,
        )
        rendered = recast(response, HtmlResponse, body, encoding="utf-8")
        return replace(page, reading=reading), rendered

    def _without_markup(self, page: Parsed, rendering: Rendering) -> Step:
        """Try a page again, and then keep what its source has."""
        source, entry, trials = page.reading, page.entry, _trials(page)
        if trials and not (trials.has_gained or _shows_need(page)):
            trials.note(gained=False)
            return None
        if rendering.trouble and not entry.attempts:
            return Defer(replace(entry, attempts=1), _WAIT_TO_RETRY)
        links = (*source.document.links, *rendering.links(entry.key))
        reading = source._replace(document=replace(source.document, links=links), is_rendered=True)
        is_unbuilt = has_route(entry.url) or stands_in(source.document.text)
        if rendering.trouble:
            flaw = Reason.RENDER_FAILED
            reading = reading._replace(flaw=flaw, trouble=rendering.trouble, is_unbuilt=is_unbuilt)
        elif is_unbuilt:  # It only sends its visitors on, so it has no text and is no copy.
            document = replace(reading.document, text="", content=None)
            reading = reading._replace(document=document, signature=None, content_fingerprint=None)
        return replace(page, reading=reading)


def _is_wanted(page: Parsed) -> bool:
    entry, options = page.entry, page.options
    is_html = entry.role is Role.PAGE and page.is_html and not page.is_challenge
    if options.render == "never" or not is_html or not entry.is_plain or page.exchange.cut_by:
        return False
    trials = _trials(page)
    return trials.wants(entry.key) if trials else _is_certain(page)


def _is_certain(page: Parsed) -> bool:
    """Return whether the page is rendered whatever the trials of its kind say."""
    options = page.options
    is_asked_for = options.render == "always" or options.screenshots or has_route(page.entry.url)
    return is_asked_for or bool(page.reading.scripting and (options.wait_for or options.click))


def _trials(page: Parsed) -> Trials | None:
    scripting = page.reading.scripting
    return Trials(page.origin.host, scripting) if scripting and not _is_certain(page) else None


def _shows_need(page: Parsed) -> bool:
    return bool(page.reading.scripting and page.reading.scripting.need is not Need.POSSIBLE)
