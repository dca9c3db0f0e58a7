"""A tab, which shows one page after another. Each finds it as a first visitor's would be."""

import asyncio
import logging
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from typing import Self

from playwright.async_api import Browser, CDPSession, Page

from webcrawl.core.interruptions import Interruptible
from webcrawl.urls.resolve import origin_of
from webcrawl.worker.browser.network import Event, Network
from webcrawl.worker.browser.replies import BLANK

logger = logging.getLogger(__name__)

_SCRIPTS = ("timers", "activity", "tree", "keeping", "exploring", "page")
# A tab waits at this path of its last origin, which keeps its process and its compiled scripts.
_BLANK_PATH = "/.webcrawl-blank"


class BrowserLostError(Exception):
    """The browser or a tab has gone, which need not be the fault of the page in it."""


class Tab:
    def __init__(self, page: Page, session: CDPSession, frame_id: str) -> None:
        self.page = page
        self.pages_shown = 0
        self._session = session
        self._frame_id = frame_id
        self._network: Network | None = None
        self._answering: set[asyncio.Task[None]] = set()
        self.users = Interruptible(partial(BrowserLostError, "its tab crashed"))
        page.on("crash", lambda _: self.users.interrupt())
        session.on("Fetch.requestPaused", self._intercept)
        session.on("Network.requestWillBeSent", self._began)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)

    @classmethod
    async def open(cls, browser: Browser, user_agent: str) -> Self:
        context = await browser.new_context(
            user_agent=user_agent,
            viewport={"width": 1280, "height": 800},
            service_workers="block",
            accept_downloads=False,
            bypass_csp=True,
            reduced_motion="reduce",
        )
        await context.add_init_script(_script())
        page = await context.new_page()
        # Playwright's own interception would follow redirects unseen, and turn the cache off.
        session = await context.new_cdp_session(page)
        frames = await session.send("Page.getFrameTree")
        tab = cls(page, session, frames["frameTree"]["frame"]["id"])
        await session.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
        await session.send("Fetch.enable")
        return tab

    async def show(self, url: str, network: Network) -> None:
        self._network = network
        self.pages_shown += 1
        await self.page.goto(url, wait_until="commit", timeout=0)

    async def clear(self, url: str) -> None:
        """Leave the page at a URL, and forget all that it has stored."""
        self._network = None
        await self.page.goto(origin_of(url) + _BLANK_PATH, timeout=0)
        storage = {"origin": origin_of(url), "storageTypes": "local_storage,indexeddb"}
        await self._session.send("Storage.clearDataForOrigin", storage)
        await self._session.send("Network.clearBrowserCookies")
        for popup in self.page.context.pages[1:]:
            await popup.close()

    async def close(self) -> None:
        self._network = None
        await self.page.context.close()

    def _began(self, event: Event) -> None:
        if self._network and event["request"]["url"].startswith("http"):
            self._network.traffic.begin(event["requestId"])

    def _ended(self, event: Event) -> None:
        if self._network:
            self._network.traffic.end(event["requestId"])

    def _intercept(self, event: Event) -> None:
        self._answering.add(task := asyncio.create_task(self._answer(event, self._network)))
        task.add_done_callback(self._answering.discard)

    async def _answer(self, event: Event, network: Network | None) -> None:
        url, is_main = event["request"]["url"], event["frameId"] == self._frame_id
        reply = BLANK if url.endswith(_BLANK_PATH) else None
        try:
            reply = await network.reply_to(event, is_main_frame=is_main) if network else reply
        except Exception:
            logger.exception("The browser's request for %s could not be answered.", url)
            self.users.interrupt()
        which = {"requestId": event["requestId"]}
        with suppress(Exception):  # The page has gone, or Playwright's own process has.
            if reply:
                await self._session.send("Fetch.fulfillRequest", which | reply.encode())
            else:
                await self._session.send("Fetch.failRequest", which | {"errorReason": "Aborted"})


@cache
def _script() -> str:
    """Return the script that runs in every frame before the page's own."""
    folder = files(__package__) / "scripts"
    parts = ((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    return "(() => {\n" + "\n".join(parts) + "\n})();"
