"""The browser of one worker."""

import asyncio
import logging
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import Error
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from webcrawl.core.errors import UserError
from webcrawl.documents.model import Link
from webcrawl.fetch.messages import NotNowError
from webcrawl.worker.browser.tab import Tab
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.glue.signals import stop_waiting
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_TIME_TO_CLOSE = 5.0


class Rendering(NamedTuple):
    markup: str | None
    leads: list[Link]
    is_whole: bool
    went_without: bool = False


class Chromium:
    def __init__(self, crawler: Crawler, plan: Plan, subresources: Subresources) -> None:
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self._plan = plan
        self._subresources = subresources
        self._free = asyncio.Semaphore(plan.tuning.browser_tabs)
        self._tabs: set[Tab] = set()
        self._is_stopping = False
        self._context = {
            "user_agent": crawler.settings["USER_AGENT"],
            "service_workers": "block",
            "accept_downloads": False,
        }
        crawler.signals.connect(self._stop, stop_waiting)
        crawler.signals.connect(self._close, signals.spider_closed)

    async def render(self, page: Parsed) -> Rendering:
        """Raise NotNowError if the crawl stops first, and UserError if there is no browser."""
        async with self._free:
            self._tabs.add(tab := Tab(page, self._plan, self._subresources))
            try:
                markup = None if self._is_stopping else await self._show(page.entry.url, tab)
            finally:
                self._tabs.remove(tab)
                if not self._tabs:
                    self._subresources.abandon()
        if self._is_stopping or tab.was_cut_off:
            raise NotNowError("the crawl has stopped before the page had all that it needs")
        return Rendering(markup, tab.leads, tab.is_whole and markup is not None, tab.went_without)

    async def _show(self, url: str, tab: Tab) -> str | None:
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context_kwargs": self._context,
            "playwright_page_init_callback": tab.open,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(tab.read)],
        }
        request = Request(url, meta=meta | {"verbatim_url": True})
        try:
            async with tab.deadline:
                await self._handler.download_request(request)
        except (Error, TimeoutError) as error:
            if "BrowserType.launch" in str(error):
                raise UserError(_cannot_start(error)) from None
        finally:
            await self._close_tab(request)
        return tab.markup

    async def _close_tab(self, request: Request) -> None:
        if page := request.meta.get("playwright_page"):
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_TIME_TO_CLOSE):
                    popups = [one for one in page.context.pages if await one.opener() is page]
                    await asyncio.gather(*(one.close() for one in [page, *popups]))

    def _stop(self) -> None:
        self._is_stopping = True
        for tab in self._tabs:
            tab.give_up()

    async def _close(self) -> None:
        with suppress(Exception):  # Ctrl-C on a terminal reaches the browser too.
            await asyncio.wait_for(self._handler.close(), _TIME_TO_CLOSE)


def _cannot_start(error: Exception) -> str:
    is_sandbox = "sandboxing failed" in str(error).lower() or "usable sandbox" in str(error)
    cure = (
        "set WEBCRAWL_BROWSER_SANDBOX=false" if is_sandbox else "name another in WEBCRAWL_BROWSER"
    )
    cause = "its sandbox is not allowed here" if is_sandbox else str(error).splitlines()[0]
    return f"The browser could not be started: {cause}. Nothing is lost: {cure}, and resume."
