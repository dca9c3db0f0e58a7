"""The browser of one worker. One that has crashed, hangs or has swollen is replaced."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Self

import psutil
from playwright.async_api import Browser, Playwright, async_playwright

from webcrawl.core.errors import UserError
from webcrawl.core.interruptions import Interruptible
from webcrawl.options.tuning import Tuning
from webcrawl.worker.browser.clock import page_time
from webcrawl.worker.browser.launch import cannot_start, launch_options
from webcrawl.worker.browser.tab import BrowserLostError, Tab

logger = logging.getLogger(__name__)

_PAGES_PER_TAB = 100
_PAGES_PER_BROWSER = 2000
_WEIGH_EVERY = 2.0  # This is in seconds.
_TIME_TO_START, _TIME_TO_OPEN, _TIME_TO_CLOSE = 60.0, 20.0, 5.0


class _Instance:
    """One run of Chromium, with the Playwright process that drives it."""

    def __init__(self, driver: Playwright, browser: Browser, process: psutil.Process) -> None:
        self.browser = browser
        self.idle: list[Tab] = []
        self.pages_shown = 0
        # Some calls would never end once the browser has gone.
        self.users = Interruptible(partial(BrowserLostError, "the browser crashed"))
        self._driver = driver
        self._process = process
        self._weighed_at = time.monotonic()
        browser.on("disconnected", lambda _: self.users.interrupt())

    @classmethod
    async def start(cls, tuning: Tuning) -> Self:
        driver = await async_playwright().start()
        try:
            browser = await driver.chromium.launch(**launch_options(tuning))
            session = await browser.new_browser_cdp_session()
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
            id_ = next(one["id"] for one in processes if one["type"] == "browser")
            return cls(driver, browser, psutil.Process(id_))
        except BaseException:
            await _briefly(driver.stop())
            raise

    def has_swollen(self, limit: int) -> bool:
        """Return whether its processes hold more than so many bytes of their own."""
        if time.monotonic() - self._weighed_at < _WEIGH_EVERY:
            return False
        self._weighed_at, size = time.monotonic(), 0
        for process in self._processes():
            with suppress(psutil.Error):
                memory = process.memory_info()
                size += memory.rss - getattr(memory, "shared", 0)
        return size > limit

    async def close(self) -> None:
        if self.users.is_interrupted or not await _briefly(self.browser.close()):
            for process in self._processes():
                with suppress(psutil.Error):
                    process.kill()
        await _briefly(self._driver.stop())

    def _processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)]
        return []


class Chromium:
    def __init__(self, tuning: Tuning, user_agent: str) -> None:
        self._tuning = tuning
        self._user_agent = user_agent
        self._current: _Instance | None = None
        self._has_run = False
        self._starting = asyncio.Lock()

    @asynccontextmanager
    async def tab(self, url: str) -> AsyncIterator[Tab]:
        """Lend a tab for the page at a URL. It is used again only if the block ends well."""
        instance, tab, is_sound = await self._instance(), None, False
        try:
            async with instance.users.block():
                tab = instance.idle.pop() if instance.idle else await self._open(instance)
                async with tab.users.block():
                    yield tab
                is_sound = tab.pages_shown < _PAGES_PER_TAB and await _briefly(tab.clear(url))
        finally:
            instance.pages_shown += 1
            if tab and is_sound:
                instance.idle.append(tab)
            is_alive = not instance.users.is_interrupted and tab is not None
            if tab and is_alive and not is_sound:
                is_alive = await _briefly(tab.close())
            await self._review(instance, is_alive=is_alive)

    async def close(self) -> None:
        instance, self._current = self._current, None
        if instance:
            await instance.close()

    async def _instance(self) -> _Instance:
        async with self._starting:
            if self._current is None:
                try:
                    async with page_time(_TIME_TO_START):
                        self._current = await _Instance.start(self._tuning)
                except Exception as error:
                    lost = BrowserLostError(f"the browser did not start again: {error}")
                    raise lost if self._has_run else UserError(cannot_start(error)) from None
                self._has_run = True
            return self._current

    async def _open(self, instance: _Instance) -> Tab:
        try:
            async with page_time(_TIME_TO_OPEN):
                return await Tab.open(instance.browser, self._user_agent)
        except Exception as error:
            raise BrowserLostError(f"no tab could be opened: {error}") from None

    async def _review(self, instance: _Instance, *, is_alive: bool) -> None:
        """Give later pages a new browser if this one is unfit, and close it once it is unused."""
        if instance is self._current:
            is_swollen = instance.has_swollen(self._tuning.browser_memory)
            if is_swollen or not is_alive:
                logger.info(
                    "The browser has %s, and is replaced.", "swollen" if is_alive else "gone"
                )
            if is_swollen or not is_alive or instance.pages_shown >= _PAGES_PER_BROWSER:
                self._current = None
        if instance is not self._current and not instance.users:
            await instance.close()


async def _briefly(work: Awaitable[object]) -> bool:
    """Return whether something that takes a moment has worked. Ctrl-C reaches the browser too."""
    with suppress(Exception):  # Playwright raises a plain Exception when its own process has gone.
        async with page_time(_TIME_TO_CLOSE):
            await work
        return True
    return False
