"""A page while it is in a tab: calling its scripts, and waiting until it is ready."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from playwright.async_api import Error, Frame

from webcrawl.policy.rendering.controls import Control
from webcrawl.policy.rendering.readiness import Glance
from webcrawl.worker.browser.clock import page_time
from webcrawl.worker.browser.network import Network
from webcrawl.worker.browser.tab import Tab
from webcrawl.worker.flow.stages import Parsed

PATIENCE = 1 / 3  # This share of its time is spent on a placeholder, or on another site's answer.

_HORIZON = 5.0  # A page's timers are skipped for this many seconds after it is opened or used.
_MOST_POLLS = 2  # This many timers may fetch data that changes nothing.
_POLL = 0.2
_LOOKS_WHEN_LACKING = 5  # A placeholder seldom goes if the page did not get all that it asked for.


class Shown:
    def __init__(
        self, page: Parsed, tab: Tab, new_network: Callable[[], Network], timeout: float
    ) -> None:
        self.page = page
        self.tab = tab
        self.network = new_network()
        self._new_network = new_network
        self._timeout = timeout

    def time(self, share: float = 1.0) -> AbstractAsyncContextManager[None]:
        """Return a limit on a block, as a share of the time that the page has for each step."""
        return page_time(share * self._timeout, lambda: self.network.is_waiting_for_a_turn())

    async def open(self) -> None:
        """Show the page, and wait until it has its content or it is of no use to wait."""
        await self.tab.show(self.page.entry.url, network := self.network)
        patience = asyncio.create_task(self._run_out_of_patience())
        try:
            await self.settle()
            glance = await self.glance()
            for looks in itertools.count() if glance.is_loading or not glance.has_awaited else ():
                network.wants_fresh_data = is_unready = bool(glance.placeholder)
                await self.settle(self._timeout, may_poll=is_unready)
                glance = await self.glance()
                is_hopeless = patience.done() or network.failure or await self.call("hasLeft")
                is_hopeless = is_hopeless or (network.lack and looks >= _LOOKS_WHEN_LACKING)
                if glance.has_awaited and (is_hopeless or not glance.placeholder):
                    return
                await asyncio.sleep(_POLL)
        finally:
            patience.cancel()

    async def reopen(self) -> None:
        await self.tab.clear(self.page.entry.url)
        self.network = self._new_network()
        await self.open()

    async def settle(self, horizon: float = _HORIZON, *, may_poll: bool = False) -> None:
        """Wait until no request is under way, the tree is still and no timer is due."""
        network, skips, idle_polls, text = self.network, False, 0, None
        while True:
            await network.idle()
            count, fetches = network.count, network.fetches
            frames = filter(_is_loaded, self.tab.page.frames)
            is_due = any(await asyncio.gather(*(_rest(one, horizon, skips) for one in frames)))
            is_quiet = network.count == count and network.is_idle
            if is_quiet and (not is_due or idle_polls >= _MOST_POLLS):
                return
            if skips and not (is_quiet or may_poll):
                await network.idle()
                if network.fetches > fetches and text == (text := (await self.glance()).text):
                    idle_polls += 1
            skips = is_quiet

    async def glance(self) -> Glance:
        await _copy_frames(self.tab.page.main_frame)
        return Glance(*await self.call("glance", self.page.options.wait_for))

    async def record(self) -> bool | None:
        """Keep what the page shows. Return whether any is new, or None if it is another route."""
        await _copy_frames(self.tab.page.main_frame)
        is_new: bool | None = await self.call("record")
        return is_new

    async def controls(self) -> list[Control]:
        return [Control(*row) for row in await self.call("controls", self.page.options.click)]

    async def call(self, name: str, *arguments: object) -> Any:
        return await _call(self.tab.page.main_frame, name, *arguments)

    async def _run_out_of_patience(self) -> None:
        with suppress(TimeoutError):
            async with self.time(PATIENCE):
                await asyncio.Future()
        self.network.give_up_on_other_sites()


async def _copy_frames(parent: Frame) -> None:
    for frame in filter(_is_loaded, parent.child_frames):
        with suppress(Error):  # A frame may go at any time.
            await _copy_frames(frame)
            markup = await _call(frame, "asPartOfParent")
            await _call(parent, "setFrame", await frame.frame_element(), markup)


def _is_loaded(frame: Frame) -> bool:
    return frame.url.startswith(("http", "about:srcdoc")) or frame.parent_frame is None


async def _rest(frame: Frame, horizon: float, skips: bool) -> bool:
    """Let a frame come to rest, and return whether it has a timer that is due."""
    try:
        return bool(await _call(frame, "rest", 1000 * horizon, skips))
    except Error:
        if frame.parent_frame is None:
            raise
        return False


async def _call(frame: Frame, name: str, *arguments: object) -> Any:
    """Call a function of scripts/page.js."""
    return await frame.evaluate(f"values => __webcrawl.{name}(...values)", list(arguments))
