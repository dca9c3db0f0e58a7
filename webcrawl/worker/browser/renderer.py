"""Rendering a page, whatever happens to the browser meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from playwright.async_api import Error

from webcrawl.core.containers import Recent
from webcrawl.core.interruptions import Interruptible
from webcrawl.fetch.messages import NotNowError
from webcrawl.policy.rendering.outcome import Rendering
from webcrawl.repository.visit import Refusal
from webcrawl.worker.browser.chromium import Chromium
from webcrawl.worker.browser.exploring import Explorer
from webcrawl.worker.browser.network import Network
from webcrawl.worker.browser.rendering import render
from webcrawl.worker.browser.shown import Shown
from webcrawl.worker.browser.tab import BrowserLostError
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_TRIES = 3  # A page is shown this often if the browser is lost under it.


@dataclass(eq=False)
class Renderer:
    plan: Plan
    subresources: Subresources
    refuse: Callable[[Refusal], None]
    user_agent: str

    def __post_init__(self) -> None:
        self._browser = Chromium(self.plan.tuning, self.user_agent)
        self._tried: Recent[str, None] = Recent(20_000)
        self._pages = Interruptible(partial(NotNowError, "the crawl is stopping"))

    async def render(self, page: Parsed) -> Rendering:
        """Raise NotNowError if the crawl stops first, and UserError if there is no browser."""
        try:
            async with self._pages.block():
                return await self._render(page)
        finally:
            if not self._pages:
                self.subresources.abandon()

    def stop(self) -> None:
        self._pages.interrupt()

    async def close(self) -> None:
        await self._browser.close()

    async def _render(self, page: Parsed) -> Rendering:
        for _ in range(_TRIES):
            try:
                return await self._render_in_a_tab(page)
            except TimeoutError:
                return Rendering(trouble="it hung the browser")
            except Exception as error:
                # Playwright raises a plain Exception when its own process has gone.
                if not (isinstance(error, Error | BrowserLostError) or type(error) is Exception):
                    raise
                cause = str(error).partition("\n")[0]
        return Rendering(trouble=f"the browser failed on it: {cause}")

    async def _render_in_a_tab(self, page: Parsed) -> Rendering:
        tuning = self.plan.tuning
        new_network = partial(Network, page, self.plan, self.subresources, self.refuse)
        async with self._browser.tab(page.entry.url) as tab:
            shown = Shown(page, tab, new_network, tuning.render_timeout)
            rendering = await render(shown, Explorer(shown, tuning.render_steps, self._tried))
        if shown.network.was_cut_off:
            raise NotNowError("the crawl has halted before the page had all that it needs")
        if rendering.trouble:
            shown.network.forget_data()
        return rendering
