"""The requests of one page in the browser. Each is refused, or is fetched by the crawl."""

import asyncio
import base64
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.scripts import SCRIPT_FILE
from webcrawl.fetch.coding import unpack
from webcrawl.policy.entry import Entry
from webcrawl.policy.rendering.requests import Asked, objection_to
from webcrawl.repository.visit import Refusal
from webcrawl.urls.resolve import host_of, try_resolve
from webcrawl.urls.scope import registered_domain
from webcrawl.worker.browser.replies import NOTHING, Reply, for_preflight, with_exchange
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Answer, Subresources

Event = dict[str, Any]  # These are the parameters of an event in Chromium's DevTools protocol.

_DATA, _CODE, _LOOKS = ("XHR", "Fetch"), ("Script", "Stylesheet"), ("Image", "Font")
_BEACONS = ("Ping", "EventSource", "CSPViolationReport")
_MOST_REQUESTS = 1000
_DELIVERY = 1.0  # The browser reports no end for some requests, so it is given this long.
_POLL = 0.05
_BROWSERS_OWN = re.compile(
    r"sec-.*|if-.*|user-agent|accept-(encoding|language)|cookie|range|cache-control|pragma|host"
    r"|content-length|upgrade-insecure-requests|priority"
)


@dataclass(eq=False)
class Network:
    page: Parsed
    plan: Plan
    subresources: Subresources
    refuse: Callable[[Refusal], None]

    def __post_init__(self) -> None:
        self.count = 0  # This goes up with every request that is begun.
        self.fetches = 0  # This many were for data that the crawl had to fetch.
        self.failure: str | None = None  # This tells of a request to its own site that failed.
        self.lack: str | None = None  # This tells of one that was refused, or answered wrongly.
        self.was_cut_off = False
        self.is_closed = False
        self.has_pressed = False
        self.wants_fresh_data = False  # A request that is repeated goes to the server again.
        self._site = registered_domain(self.page.entry.host)
        self._is_opened = False
        self._requests = 0
        self._open: dict[str, float] = {}  # It maps a request's id to the time when it is over.
        self._awaited: dict[str, Entry] = {}
        self._changed = asyncio.Event()
        self._data: dict[str, Entry] = {}  # by key
        self._refused: set[str] = set()
        self._servers_cookies = {cookie.name for cookie in self.page.cookies}

    def began(self, event: Event) -> None:
        """Note a request as soon as the page makes it, which is before it can be answered."""
        if event["request"]["url"].startswith("http"):
            self.count += 1
            self._open.setdefault(event["requestId"], time.monotonic() + _DELIVERY)

    def ended(self, event: Event) -> None:
        self._open.pop(event["requestId"], None)
        self._changed.set()

    def is_waiting_for_a_turn(self) -> bool:
        return any(map(self.subresources.is_queued, self._awaited.values()))

    def give_up_on_other_sites(self) -> None:
        for id_, entry in self._awaited.items():
            if not self._is_own(entry.url):
                self._open.pop(id_, None)

    @property
    def unanswered(self) -> str | None:
        return next((entry.url for entry in self._awaited.values()), None)

    @property
    def is_idle(self) -> bool:
        return max(self._open.values(), default=0) < time.monotonic()

    async def idle(self) -> None:
        while not self.is_idle:
            self._changed.clear()
            timer = asyncio.get_running_loop().call_later(_POLL, self._changed.set)
            await self._changed.wait()
            timer.cancel()

    def forget_data(self) -> None:
        """Let the next try of the page ask for its data again."""
        for entry in self._data.values():
            self.subresources.forget(entry)

    async def reply_to(self, event: Event, *, is_main_frame: bool) -> Reply | None:
        """Return the reply to an intercepted request, or None to let it fail."""
        id_ = event.get("networkId") or event["requestId"]
        self.count += 1
        self._open[id_] = math.inf
        try:
            if event["resourceType"] == "Document" and is_main_frame:
                return self._navigate()
            return await self._answer(id_, event["request"], event["resourceType"])
        finally:
            if id_ in self._open:
                self._open[id_] = time.monotonic() + _DELIVERY

    def _navigate(self) -> Reply:
        if self._is_opened:
            return NOTHING
        self._is_opened = True
        return self._reply_with(Answer(self.page.exchange), "Document").with_cookies(
            self.page.cookies
        )

    async def _answer(self, id_: str, request: Event, kind: str) -> Reply | None:
        url, method = try_resolve(request["url"]), request["method"]
        if not url or self.is_closed or not self._wants(kind, url, method):
            return None
        if method == "OPTIONS":
            return for_preflight(request["headers"])
        parts = request.get("postDataEntries", ())
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
        details = (kind in _DATA, kind in _BEACONS, self.has_pressed)
        asked = Asked(method, url, body.decode(errors="replace"), *details)
        entry = self._entry_for(url, method, body, request["headers"], is_data=kind in _DATA)
        if refusal := self._refusal(asked, entry):
            if url not in self._refused:
                self._refused.add(url)
                self.refuse(refusal)
            if self._is_own(url) and refusal.reason is not Reason.BEACON and kind not in _LOOKS:
                self.lack = self.lack or f"{method} {url} was refused as {refusal.reason}"
            return None
        self._requests += 1
        if self._requests > _MOST_REQUESTS:
            self.failure = f"it made over {_MOST_REQUESTS} requests"
            return None
        answer = await self._fetch(id_, entry, is_data=kind in _DATA)
        self._note(answer, f"{method} {url}", matters=self._is_own(url) and kind not in _LOOKS)
        return self._reply_with(answer, kind) if answer.exchange else None

    def _wants(self, kind: str, url: str, method: str) -> bool:
        if kind == "Document":  # This is a frame, or a form that is sent into one.
            return method == "GET" and self._is_own(url)
        if kind in _LOOKS:
            return self.page.options.screenshots
        is_worker = kind == "Other" and bool(SCRIPT_FILE.search(url))
        return kind in (*_DATA, *_CODE, *_BEACONS) or is_worker or method == "OPTIONS"

    def _refusal(self, asked: Asked, entry: Entry) -> Refusal | None:
        """Return a refusal under the URL alone, where `explain` finds it."""
        plain = Entry.of(entry.url, depth=entry.depth, parent=entry.parent, role=Role.ASSET)
        objection = objection_to(asked, self.page.options)
        if objection and not (entry.is_plain and self.plan.admission.is_no_action(entry.url)):
            return Refusal(plain, *objection)
        reason = self.plan.admission.refusal(entry)
        detail = self.plan.admission.action_in(entry) if reason is Reason.ACTION else None
        return Refusal(plain, reason, detail) if reason else None

    def _entry_for(
        self, url: str, method: str, body: bytes, fields: dict[str, str], *, is_data: bool
    ) -> Entry:
        named = {name.lower(): value for name, value in fields.items() if value.isascii()}
        headers = {n: [v] for n, v in named.items() if not _BROWSERS_OWN.fullmatch(n)}
        # The crawl adds the server's cookies itself, and only the browser has those of scripts.
        cookies = named.get("cookie", "").split("; ") if is_data else []
        if own := [c for c in cookies if c and c.partition("=")[0] not in self._servers_cookies]:
            headers["cookie"] = ["; ".join(own)]
        request: dict[str, Any] = {"headers": headers}
        if method != "GET":
            request |= {"method": method, "body": body.decode("latin-1")}
        page, loader = self.page.entry, None if is_data else self.page.reading.assets.loader
        details = {"depth": page.depth + 1, "parent": page.url, "loader": loader}
        return Entry.of(url, request=request, role=Role.ASSET, **details)

    async def _fetch(self, id_: str, entry: Entry, *, is_data: bool) -> Answer:
        if is_data:
            if self.wants_fresh_data and entry.key in self._data:
                self.subresources.forget(entry)
            self._data[entry.key] = entry
            self.fetches += not self.subresources.has_answered(entry)
        self._awaited[id_] = entry
        try:
            return await self.subresources.fetch(entry, is_data=is_data)
        finally:
            self._awaited.pop(id_, None)

    def _note(self, answer: Answer, request: str, *, matters: bool) -> None:
        self.was_cut_off |= answer.is_abandoned
        status = answer.exchange.head.status if answer.exchange else None
        if matters and (answer.failed or status == 429):
            self.failure = self.failure or f"{request} failed"
        elif matters and answer.refusal:
            self.lack = self.lack or f"{request} was refused as {answer.refusal}"
        elif matters and status and status >= 400:
            self.lack = self.lack or f"{request} answered {status}"

    def _reply_with(self, answer: Answer, kind: str) -> Reply:
        assert answer.exchange
        head, limit = answer.exchange.head, self.plan.size_limit
        self._servers_cookies |= {one.partition("=")[0] for one in head.all("set-cookie")}
        body = unpack(answer.exchange.body, head.tokens("content-encoding"), limit)[0]
        lasts = self.subresources.lifetime if kind in (*_CODE, *_LOOKS) else 0
        return with_exchange(head, body, lasts)

    def _is_own(self, url: str) -> bool:
        return registered_domain(host_of(url)) == self._site
