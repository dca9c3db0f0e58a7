"""What the browser makes of one page, and what went wrong on the way."""

from typing import NamedTuple

from webcrawl.policy.rendering.readiness import Glance
from webcrawl.worker.browser.exploring import Explorer
from webcrawl.worker.browser.shown import PATIENCE, Shown


class Rendering(NamedTuple):
    markup: str | None = None  # It is None if the page never showed its content.
    trouble: str | None = None  # This tells why the markup is missing or may not be whole.
    leads: tuple[str, ...] = ()  # Its scripts went to these addresses, or tried to.
    has_more: bool = False  # It still brought more when the steps had run out.
    lack: str | None = None  # This tells of something that it asked for and did not get.
    screenshot: bytes | None = None


async def render(shown: Shown, explorer: Explorer) -> Rendering:
    """Raise TimeoutError if the page hangs, and Playwright's Error if its tab is lost."""
    trouble, has_more, screenshot = None, False, None
    try:
        async with shown.time():
            await shown.open()
    except TimeoutError:
        trouble = _out_of_time(shown)
    async with shown.time(PATIENCE):
        if failure := _failure(shown, await shown.glance()):
            sends_on, leads = await shown.call("hasLeft"), await shown.call("leads")
            return Rendering(None, None if sends_on else _explained(shown, failure), tuple(leads))
        await shown.record()
        if shown.page.options.screenshots:
            screenshot = await shown.tab.page.screenshot(timeout=0)
    try:
        has_more = not trouble and await explorer.reveal()
    except TimeoutError:
        trouble = _out_of_time(shown)
    async with shown.time(PATIENCE):
        trouble = trouble or shown.network.failure or _doubt(shown, await shown.glance())
        markup, leads = await shown.call("markup"), await shown.call("leads")
    rendering = Rendering(markup, trouble, (), has_more, shown.network.lack, screenshot)
    await explorer.probe()
    return rendering._replace(leads=(*leads, *explorer.leads))


def _failure(shown: Shown, glance: Glance) -> str | None:
    """Return why what the page shows is no content."""
    if glance.placeholder or not glance.is_short:
        return glance.placeholder
    is_starved = shown.network.failure or not (glance.text or shown.network.is_idle)
    error = glance.error(shown.page.reading.document.text)
    return error or ("it showed little" if is_starved else None)


def _doubt(shown: Shown, glance: Glance) -> str | None:
    """Return why a part of the page seems to be missing."""
    error = glance.error(shown.page.reading.document.text)
    sign = error or (glance.is_loading and "a part of it was still loading")
    return _explained(shown, sign) if sign and shown.network.lack else None


def _out_of_time(shown: Shown) -> str:
    if (awaited := shown.page.options.wait_for) and shown.network.is_idle:
        return f"nothing matched wait_for, {awaited}"
    return _explained(shown, "it ran out of time")


def _explained(shown: Shown, sign: str) -> str:
    network = shown.network
    unanswered = network.unanswered and f"{network.unanswered} had not answered"
    cause = network.failure or unanswered or network.lack
    return f"{sign}, and {cause}" if cause else sign
