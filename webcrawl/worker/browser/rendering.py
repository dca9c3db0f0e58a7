"""Taking one page through the browser, from its opening to its copy."""

from webcrawl.policy.rendering.lacks import Weight
from webcrawl.policy.rendering.outcome import Rendering
from webcrawl.policy.rendering.readiness import Evidence
from webcrawl.worker.browser.exploring import Explorer
from webcrawl.worker.browser.shown import PATIENCE, Shown


async def render(shown: Shown, explorer: Explorer) -> Rendering:
    """Raise TimeoutError if the page hangs, and Playwright's Error if its tab is lost."""
    late, screenshot = None, None
    try:
        async with shown.time():
            await shown.open()
    except TimeoutError:
        late = _out_of_time(shown)
    async with shown.time(PATIENCE):
        evidence, leads = await _evidence(shown), tuple(await shown.call("leads"))
        if failure := evidence.failure:
            sends_on = await shown.call("hasLeft") and not evidence.was_turned_away(leads)
            return Rendering(None, None if sends_on else failure, leads)
        await shown.record()
        if shown.page.options.screenshots:
            screenshot = await shown.tab.page.screenshot(timeout=0)
    try:
        if not late:
            await explorer.reveal()
    except TimeoutError:
        late = _out_of_time(shown)
    async with shown.time(PATIENCE):
        evidence = await _evidence(shown)
        markup, leads = await shown.call("markup"), await shown.call("leads")
    trouble, lacks = late or evidence.doubt or explorer.trouble, evidence.lacks
    lack, was_held_back = lacks.gravest(), bool(lacks.gravest(Weight.UNKNOWN_POST))
    await explorer.probe()
    leads = (*leads, *explorer.leads)
    return Rendering(markup, trouble, leads, explorer.has_more, lack, was_held_back, screenshot)


async def _evidence(shown: Shown) -> Evidence:
    page, network = shown.page, shown.network
    source, is_logged_in = page.reading.document.text, bool(page.session)
    return Evidence(await shown.glance(), source, network.lacks, network.unanswered, is_logged_in)


def _out_of_time(shown: Shown) -> str:
    if url := shown.network.unanswered:
        return f"it ran out of time, and {url} had not answered"
    awaited = shown.page.options.wait_for
    return f"nothing matched wait_for, {awaited}" if awaited else "it ran out of time"
