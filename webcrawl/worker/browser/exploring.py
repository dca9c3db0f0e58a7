"""Bringing out the rest of a page: by scrolling, by pressing, and by trying where controls lead."""

from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error

from webcrawl.core.containers import Recent
from webcrawl.policy.rendering.controls import Control, Kind, may_navigate, reveals
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.routes import resolve_with_route
from webcrawl.worker.browser.shown import Shown

_MOST_IDLE_PRESSES = 30  # This many presses in a row may bring nothing.
_MOST_REOPENINGS = 8
_MOST_PROBED = 200


@dataclass(eq=False)
class Explorer:
    shown: Shown
    most_steps: int
    tried: Recent[str, None]  # These controls in menus, which many pages share, have had their try.

    def __post_init__(self) -> None:
        self.leads: list[str] = []
        self._leaving: set[str] = set()  # The controls with these labels lead to other routes.
        self._controls: list[Control] = []

    async def reveal(self) -> bool:
        """Scroll and press while that brings something new, and return whether more is left."""
        shown, spent = self.shown, set[str]()
        steps = idle_presses = 0
        while steps < self.most_steps:
            async with shown.time():
                control = None
                if not await shown.call("scrollOn"):
                    control = await self._next_control(spent)
                    if control is None or idle_presses >= _MOST_IDLE_PRESSES:
                        return False
                    shown.network.has_pressed = shown.network.wants_fresh_data = True
                    await shown.call("press", control.key)
                await shown.settle()
                is_new = await shown.record()
            if is_new is None:  # It has gone to another route, which is a page of its own.
                if control is None:
                    return False
                await self._begin_again(control)
                spent, steps = set(), 0
            elif control:
                idle_presses = 0 if is_new else idle_presses + 1
                if control.kind == Kind.TOGGLE or not is_new:
                    spent.add(control.key)
            steps += bool(is_new)
        return True

    async def probe(self) -> None:
        """Find the routes that controls without a link lead to. They can send no request."""
        shown, url = self.shown, self.shown.tab.page.url
        controls = [one for one in self._controls if may_navigate(one) and self._is_untried(one)]
        controls.sort(key=lambda one: one.kind != Kind.ROW)  # A button may reorder the rows.
        labels = {one.key: one.label for one in controls[:_MOST_PROBED]}
        keys = list(labels)
        with suppress(TimeoutError, Error):  # The page itself has been read.
            for opening in range(_MOST_REOPENINGS):
                if not keys:
                    break
                async with shown.time():
                    if opening:
                        await shown.reopen()
                    shown.network.is_closed = True
                    found, missed = await shown.call("probe", keys)
                self.leads += [to for key, to in found if labels[key].isdigit() or _differ(to, url)]
                keys = missed if len(missed) < len(keys) and found else []

    async def _next_control(self, spent: set[str]) -> Control | None:
        self._controls = await self.shown.controls()
        for control in self._controls if len(self._leaving) < _MOST_REOPENINGS else ():
            is_open = control.key not in spent and control.label not in self._leaving
            if (
                is_open
                and reveals(control)
                and (control.kind != Kind.TOGGLE or self._is_untried(control))
            ):
                return control
        return None

    async def _begin_again(self, control: Control) -> None:
        self._leaving.add(control.label)
        self.leads += await self.shown.call("leads")
        async with self.shown.time():
            await self.shown.reopen()
            await self.shown.record()

    def _is_untried(self, control: Control) -> bool:
        if not control.is_in_menu:
            return True
        is_untried = (name := f"{self.shown.page.origin.name} {control.key}") not in self.tried
        self.tried[name] = None
        return is_untried


def _differ(*addresses: str) -> bool:
    """Return whether addresses are more than one page in other orders or with other filters."""
    return len({Address.of(url).path for url in map(resolve_with_route, addresses) if url}) > 1
