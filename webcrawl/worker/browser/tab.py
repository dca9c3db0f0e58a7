"""One page in the browser: its requests are answered from the crawl, until it has settled."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Page, Route

from webcrawl.core.outcomes import Role
from webcrawl.documents.model import Link
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.origin import crawl_delay
from webcrawl.policy.entry import Entry
from webcrawl.urls.resolve import try_resolve
from webcrawl.urls.scope import registered_domain
from webcrawl.urls.session_ids import key_alone
from webcrawl.worker.flow.stages import Fetched
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_NEEDED = ("script", "xhr", "fetch")
_MOST_REQUESTS = 200
_QUIET = 0.5  # A page has settled after this many seconds without a request or a change.
_LONGEST_UNREST = 3.0  # Once its requests are over, a page may go on changing for this long.
_POLL = 0.1
_FRAMING = ("content-encoding", "content-length", "transfer-encoding", "set-cookie", "refresh")
_SCRIPTS_OWN = ("accept", "authorization", "x-")
_NO_POPUPS = "window.open = () => null"
_SIZE = "document.documentElement ? document.documentElement.outerHTML.length : 0"


class Tab:
    def __init__(self, source: Fetched, plan: Plan, subresources: Subresources) -> None:
        self.markup: str | None = None
        self.is_whole = True
        self.went_without = False  # It did not get something that it asked for.
        self.was_cut_off = False
        self.leads: list[Link] = []  # Its scripts tried to go to these.
        self.deadline = asyncio.timeout(None)  # After this, the browser is taken to hang.
        self._source = source
        self._plan = plan
        self._subresources = subresources
        self._is_opened = False
        self._requests = self._pending = 0
        self._answered_at = self._ends_at = 0.0

    async def open(self, page: Page, request: Any) -> None:
        self._is_opened, self._ends_at = False, time.monotonic()
        self._allow(self._plan.tuning.render_timeout)
        await page.add_init_script(_NO_POPUPS)
        await page.route("**", self._answer)

    async def read(self, page: Page) -> None:
        await self._settle(page)
        self.markup = await page.content()
        # Our caller would now wait for the load event, which an early navigation has called off.
        self.give_up()

    def give_up(self) -> None:
        with suppress(RuntimeError):  # The deadline has passed.
            self.deadline.reschedule(0)

    async def _settle(self, page: Page) -> None:
        size, changed_at = None, time.monotonic()
        while (now := time.monotonic()) < self._ends_at:
            if size != (size := await page.evaluate(_SIZE)):
                changed_at = now
            quiet = 0.0 if self._pending else now - self._answered_at
            if quiet > _LONGEST_UNREST or min(quiet, now - changed_at) > _QUIET:
                return
            await asyncio.sleep(_POLL)
        self.is_whole = False

    def _allow(self, seconds: float) -> None:
        if self.markup is not None:
            return
        self._ends_at += seconds
        with suppress(RuntimeError):  # The deadline has passed.
            late = self._ends_at - time.monotonic() + _LONGEST_UNREST
            self.deadline.reschedule(asyncio.get_running_loop().time() + late)

    async def _answer(self, route: Route) -> None:
        self._pending += 1
        try:
            with suppress(Error):  # The tab is closed.
                reply = await self._reply_to(route.request)
                await (route.fulfill(**reply) if reply else route.abort())
        finally:
            self._pending -= 1

    async def _reply_to(self, request: Any) -> dict[str, Any] | None:
        url = try_resolve(request.url)
        if request.is_navigation_request():
            return self._navigate(url if request.method == "GET" else None)
        if request.resource_type == "stylesheet":  # The text needs none, but scripts wait for it.
            return {"content_type": "text/css", "headers": {"access-control-allow-origin": "*"}}
        if not url or request.resource_type not in _NEEDED or request.method != "GET":
            return None
        return await self._fetch(url, request.headers)

    def _navigate(self, url: str | None) -> dict[str, Any]:
        if not self._is_opened:
            self._is_opened, self._answered_at = True, time.monotonic()
            return self._reply_with(self._source.exchange)
        self.went_without = True
        self.leads += [Link(url, key_alone(url))] if url else []
        return {"status": 204}  # This leaves the page where it is.

    async def _fetch(self, url: str, fields: dict[str, str]) -> dict[str, Any] | None:
        page, plan = self._source.entry, self._plan
        headers = {n: [v] for n, v in fields.items() if n.startswith(_SCRIPTS_OWN) and v.isascii()}
        details = {"depth": page.depth + 1, "parent": page.url, "role": Role.ASSET}
        entry = Entry.of(url, request={"headers": headers}, **details)
        is_new = not self._subresources.has_answered(entry)
        self._requests += 1
        if self._requests > _MOST_REQUESTS:
            return None
        # The waits that politeness asks for are not the page's fault, and other tabs take turns.
        pace = max(plan.hosts[entry.host].delay, crawl_delay(self._source.origin.host))
        self._allow(pace * plan.tuning.browser_tabs)
        answer = await self._subresources.fetch(entry)
        if is_new or self._requests < _MOST_REQUESTS / 4:  # Polling must not keep it open.
            self._answered_at = time.monotonic()
        self.was_cut_off |= answer.is_abandoned
        self.went_without |= answer.exchange is None or answer.exchange.head.status >= 400
        if answer.failed and registered_domain(entry.host) == registered_domain(page.host):
            self.is_whole = False
        return self._reply_with(answer.exchange) if answer.exchange else None

    def _reply_with(self, exchange: Exchange) -> dict[str, Any]:
        head = exchange.head
        body = unpack(exchange.body, head.tokens("content-encoding"), self._plan.size_limit)[0]
        headers = {n: ", ".join(values) for n, values in head.fields.items() if n not in _FRAMING}
        headers.pop("content-disposition", None)
        return {"status": head.status, "headers": headers, "body": body}
