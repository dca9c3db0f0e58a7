"""Bringing out the rest of a page: by scrolling, by pressing, and by trying where controls lead."""

from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error

from webcrawl.core.containers import Recent, batches
from webcrawl.policy.rendering.controls import Control, Kind, Presses, may_act, may_navigate
from webcrawl.policy.rendering.lacks import Lacks, Weight
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.routes import resolve_with_route
from webcrawl.worker.browser.network import Phase
from webcrawl.worker.browser.shown import Shown

_MOST_REOPENINGS = 8
_PROBES_PER_STEP = 10
_PROBES_AT_ONCE = 25
_KEEP_CONTENT_AWAY = (Weight.DATA, Weight.LOGIN, Weight.UNKNOWN_POST, Weight.FOREIGN)


@dataclass(eq=False)
class Explorer:
    shown: Shown
    most_steps: int
    tried: Recent[str, None]  # These controls in menus, which many pages share, have had their try.

    def __post_init__(self) -> None:
        self.leads: list[str] = []
        self.has_more = False  # A bound was reached while the page still gave more.
        self.trouble: str | None = None  # This tells of a press whose content did not come.
        self._presses = Presses()
        self._controls: list[Control] = []

    async def reveal(self) -> None:
        """Scroll and press while that brings something new."""
        steps = idle_presses = 0
        while steps < self.most_steps and idle_presses < self.most_steps:
            async with self.shown.time():
                control, is_new = await self._step()
            if control is None and is_new is None:
                return
            if control and is_new is None:  # It has gone to another route, which is another page.
                await self._begin_again(control)
                steps = 0
            elif control:
                idle_presses = 0 if is_new else idle_presses + 1
                self._presses.note(control, brought_more=bool(is_new))
            steps += bool(is_new)
        self.has_more = steps > 0

    async def _step(self) -> tuple[Control | None, bool | None]:
        """Scroll, or else press. Return the control, and whether the page shows something new."""
        shown, network, control = self.shown, self.shown.network, None
        known = len(network.lacks)
        if not await shown.call("scrollOn"):
            if (control := await self._next_control()) is None:
                return None, None
            network.phase = Phase.CLOSED if may_act(control) else Phase.PRESSING
            await shown.call("press", control.key)
        await shown.settle()
        network.phase = Phase.PRESSING if control else network.phase
        is_new = await shown.record()
        if is_new is False and (lack := Lacks(network.lacks[known:]).gravest(*_KEEP_CONTENT_AWAY)):
            what = f"pressing {control.label!r}" if control else "scrolling"
            is_end = lack.endswith("answered 404")  # Many lists end in this way.
            self.trouble = self.trouble or (
                None if is_end else f"{what} brought nothing, and {lack}"
            )
        return control, is_new

    async def _next_control(self) -> Control | None:
        self._controls = await self.shown.controls()
        if self._presses.departures >= _MOST_REOPENINGS:
            return None  # The rest are tried for their addresses.
        for control in self._presses.open_among(self._controls):
            if control.kind not in (Kind.TAB, Kind.SECTION) or self._is_untried(control):
                return control
        return None

    async def _begin_again(self, control: Control) -> None:
        self._presses.note_departure(control)
        self.leads += await self.shown.call("leads")
        async with self.shown.time():
            await self.shown.reopen()
            await self.shown.record()

    async def probe(self) -> None:
        """Find the routes that controls without a link lead to. They can send no data."""
        controls = [one for one in self._controls if may_navigate(one) and self._is_untried(one)]
        controls.sort(key=lambda one: one.kind != Kind.ROW)  # A button may reorder the rows.
        most, known = _PROBES_PER_STEP * self.most_steps, len(self.leads)
        left = {one.key: one.label for one in controls[:most]}
        with suppress(TimeoutError, Error):  # The page itself has been read.
            for _ in range(_MOST_REOPENINGS):
                missed = await self._probe(left)
                if not missed or len(self.leads) == known or len(missed) == len(left):
                    left = {}
                    break
                left = {key: left[key] for key in missed}
                async with self.shown.time():
                    await self.shown.reopen()
        self.has_more |= len(self.leads) > known and bool(left or controls[most:])

    async def _probe(self, labels: dict[str, str]) -> list[str]:
        """Try the controls with these keys, and return those that had gone before their turn."""
        shown, network, missed = self.shown, self.shown.network, []
        network.phase, url = Phase.CLOSED, shown.tab.page.url
        for keys in batches(labels, _PROBES_AT_ONCE):
            async with shown.time():
                answered = network.answered
                found, gone = await shown.call("probe", keys)
                await network.traffic.idle()
                if network.answered > answered:  # A route sets its address once it has its code.
                    await shown.settle()
                    more, gone = await shown.call(
                        "probe", [k for k in keys if k not in dict(found)]
                    )
                    found += more
            self.leads += [to for key, to in found if labels[key].isdigit() or _differ(to, url)]
            missed += gone
        return missed

    def _is_untried(self, control: Control) -> bool:
        if not control.is_in_menu:
            return True
        is_untried = (name := f"{self.shown.page.origin.name} {control.key}") not in self.tried
        self.tried[name] = None
        return is_untried


def _differ(*addresses: str) -> bool:
    """Return whether addresses are more than one page in other orders or with other filters."""
    return len({Address.of(url).path for url in map(resolve_with_route, addresses) if url}) > 1
