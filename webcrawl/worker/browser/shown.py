"""A page while it is in a tab: calling its scripts, and waiting until it is ready."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from typing import Any

from playwright.async_api import Error, Frame

from webcrawl.policy.rendering.controls import Control
from webcrawl.policy.rendering.lacks import Weight
from webcrawl.policy.rendering.readiness import Glance
from webcrawl.worker.browser.clock import page_time
from webcrawl.worker.browser.network import Network, Phase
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
        return page_time(share * self._timeout, lambda: self.network.waits_for_a_turn())

    async def open(self) -> None:
        """Show the page, and wait until it has its content or it is of no use to wait."""
        await self.tab.show(self.page.entry.url, self.network)
        patience = asyncio.create_task(self._run_out_of_patience())
        other_sites = asyncio.create_task(self._give_up_on_other_sites())
        try:
            await self.settle()
            glance = await self.glance()
            if glance.is_loading or not glance.has_awaited:
                await self._wait_for_content(glance, patience.done)
        finally:
            patience.cancel()
            other_sites.cancel()

    async def _wait_for_content(self, glance: Glance, is_tired: Callable[[], bool]) -> None:
        network = self.network
        for looks in itertools.count():
            network.phase = Phase.WAITING if glance.placeholder else Phase.OPENING
            await self.settle(self._timeout)
            glance = await self.glance()
            is_lacking = network.lacks.gravest(Weight.FAILURE) or (
                network.lacks and looks >= _LOOKS_WHEN_LACKING
            )
            is_hopeless = is_tired() or is_lacking or await self.call("hasLeft")
            if glance.has_awaited and (is_hopeless or not glance.placeholder):
                return
            await asyncio.sleep(_POLL)

    async def reopen(self) -> None:
        await self.tab.clear(self.page.entry.url)
        self.network = self._new_network()
        await self.open()

    async def settle(self, horizon: float = _HORIZON) -> None:
        """Wait until no request is under way, the tree is still and no timer is due."""
        network, traffic = self.network, self.network.traffic
        skips, idle_polls, text = False, 0, None
        while True:
            await traffic.idle()
            count, fetched = traffic.count, network.fetched
            frames = filter(_is_loaded, self.tab.page.frames)
            is_due = any(await asyncio.gather(*(_rest(one, horizon, skips) for one in frames)))
            is_quiet = traffic.count == count and traffic.is_idle
            if is_quiet and (not is_due or idle_polls >= _MOST_POLLS):
                return
            if skips and not is_quiet and network.phase is not Phase.WAITING:
                await traffic.idle()
                if network.fetched > fetched:  # A timer has asked for data.
                    before, text = text, (await self.glance()).text
                    idle_polls += text == before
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

    async def _give_up_on_other_sites(self) -> None:
        """End the wait for other sites, and for turns at them, once the page can do without."""
        with suppress(TimeoutError):
            is_waiting = partial(self.network.waits_for_a_turn, at_own_site=True)
            async with page_time(PATIENCE * self._timeout, is_waiting):
                await asyncio.Future()
        with suppress(Error):
            while True:
                if self.network.unanswered and not (await self.glance()).placeholder:
                    self.network.give_up_on_other_sites()
                await asyncio.sleep(1.0)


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
