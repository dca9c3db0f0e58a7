"""The requests of one page in the browser. Each is refused, or is fetched by the crawl."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.scripts import SCRIPT_FILE
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Exchange
from webcrawl.policy.entry import Entry
from webcrawl.policy.rendering.lacks import (
    Lack,
    Lacks,
    Weight,
    lack_in_answer,
    lack_in_failure,
    lack_in_refusal,
)
from webcrawl.policy.rendering.requests import Asked, objection_to
from webcrawl.repository.visit import Refusal
from webcrawl.urls.resolve import host_of, try_resolve
from webcrawl.urls.scope import registered_domain
from webcrawl.worker.browser.replies import NOTHING, Reply, for_preflight, with_exchange
from webcrawl.worker.browser.traffic import Traffic
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Answer, Subresources

Event = dict[str, Any]  # These are the parameters of an event in Chromium's DevTools protocol.

_DATA, _CODE, _LOOKS = ("XHR", "Fetch"), ("Script", "Stylesheet"), ("Image", "Font")
_BEACONS = ("Ping", "EventSource", "CSPViolationReport")
_MOST_REQUESTS = 1000
_BROWSERS_OWN = re.compile(
    r"sec-.*|if-.*|user-agent|accept-(encoding|language)|cookie|range|cache-control|pragma|host"
    r"|content-length|upgrade-insecure-requests|priority"
)
_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_CODE_FILE = re.compile(r"[^?]*\.(m?js|css)")


class Phase(Enum):
    OPENING = auto()
    WAITING = auto()  # It shows a placeholder, so a request that it repeats is sent again.
    PRESSING = auto()  # That holds here too, and a request is judged more strictly.
    CLOSED = auto()  # It gets nothing but files of code, such as those of another route.


@dataclass(eq=False)
class Network:
    page: Parsed
    plan: Plan
    subresources: Subresources
    refuse: Callable[[Refusal], None]

    def __post_init__(self) -> None:
        self.phase = Phase.OPENING
        self.traffic = Traffic()
        self.lacks = Lacks()
        self.answered = 0  # This many requests were let through.
        self.fetched = 0  # This many were for data that the crawl had to fetch.
        self.was_cut_off = False
        self._site = registered_domain(self.page.entry.host)
        self._is_opened = False
        self._awaited: dict[str, Entry] = {}  # by the browser's id
        self._data: dict[str, Entry] = {}  # by key
        self._failed: set[str] = set()  # The crawl has retried these, so the page need not.
        self._refused: set[str] = set()
        self._servers_cookies = {cookie.name for cookie in self.page.cookies}

    def waits_for_a_turn(self, *, at_own_site: bool = False) -> bool:
        entries = (
            one for one in self._awaited.values() if self._is_own(one.url) or not at_own_site
        )
        return any(map(self.subresources.is_queued, entries))

    def give_up_on_other_sites(self) -> None:
        for id_, entry in list(self._awaited.items()):
            if not self._is_own(entry.url):
                del self._awaited[id_]
                self.traffic.end(id_)
                is_data = entry.key in self._data
                self._note(lack_in_failure(entry.url, "too slow", is_own=False, is_data=is_data))

    @property
    def unanswered(self) -> str | None:
        return next((entry.url for entry in self._awaited.values()), None)

    def forget_data(self) -> None:
        """Let the next try of the page ask for its data again."""
        for entry in self._data.values():
            self.subresources.forget(entry)

    async def reply_to(self, event: Event, *, is_main_frame: bool) -> Reply | None:
        """Return the reply to an intercepted request, or None to let it fail."""
        with self.traffic.answering(id_ := event.get("networkId") or event["requestId"]):
            if event["resourceType"] != "Document" or not is_main_frame:
                return await self._answer(id_, event["request"], event["resourceType"])
            if self._is_opened:
                return NOTHING
            self._is_opened = True
            return self._reply_with(self.page.exchange, "Document").with_cookies(self.page.cookies)

    async def _answer(self, id_: str, request: Event, kind: str) -> Reply | None:
        url, method = try_resolve(request["url"]), request["method"]
        if not url or not self._wants(kind, url, method):
            return None
        if method == "OPTIONS":
            return for_preflight(request["headers"])
        name, is_own, is_data = f"{method} {url}", self._is_own(url), kind in _DATA
        if self.phase is Phase.CLOSED and not (kind in _CODE and _CODE_FILE.fullmatch(url)):
            self._note(Lack(Weight.DATA, f"{name} was not sent, since its control may act"))
            return None
        entry, asked = self._described(url, request, kind)
        if refusal := self._refusal(asked, entry):
            if url not in self._refused:
                self._refused.add(url)
                self.refuse(refusal)
            self._note(lack_in_refusal(name, refusal.reason, is_own=is_own, is_data=is_data))
            return None
        if self.answered >= _MOST_REQUESTS:
            self._note(Lack(Weight.FAILURE, f"it made over {_MOST_REQUESTS} requests"))
            return None
        if entry.key in self._failed:
            return None
        answer = await self._fetch(id_, entry, is_data=is_data)
        matters = is_own and kind not in _LOOKS
        if answer.exchange:
            reply = self._reply_with(answer.exchange, kind)
            self._note(
                lack_in_answer(name, reply.status, reply.body, is_own=matters, is_data=is_data)
            )
            return reply
        if answer.refusal:
            self._note(lack_in_refusal(name, answer.refusal, is_own=matters, is_data=is_data))
            return None
        self._failed.add(entry.key)
        cause = answer.failure or "no answer"
        self._note(lack_in_failure(name, cause, is_own=matters, is_data=is_data))
        return None

    def _wants(self, kind: str, url: str, method: str) -> bool:
        if kind == "Document":  # This is a frame, or a form that is sent into one.
            return method == "GET" and self._is_own(url)
        if kind in _LOOKS:
            return self.page.options.screenshots
        is_worker = kind == "Other" and bool(SCRIPT_FILE.search(url))
        return kind in (*_DATA, *_CODE, *_BEACONS) or is_worker or method == "OPTIONS"

    def _described(self, url: str, request: Event, kind: str) -> tuple[Entry, Asked]:
        """Return a request as the crawl fetches it, and as the policy judges it."""
        page, method, is_data = self.page.entry, request["method"], kind in _DATA
        parts = request.get("postDataEntries", ())
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
        fields = {n.lower(): value for n, value in request["headers"].items() if value.isascii()}
        headers = {n: [value] for n, value in fields.items() if not _BROWSERS_OWN.fullmatch(n)}
        # The crawl adds the server's cookies itself, and only the browser has those of scripts.
        cookies = fields.get("cookie", "").split("; ") if is_data else []
        if own := [c for c in cookies if c and c.partition("=")[0] not in self._servers_cookies]:
            headers["cookie"] = ["; ".join(own)]
        record: dict[str, Any] = {"headers": headers}
        if method != "GET":
            record |= {"method": method, "body": body.decode("latin-1")}
        loader = None if is_data else self.page.reading.assets.loader
        details = {"depth": page.depth + 1, "parent": page.url, "loader": loader}
        meant = next((fields[name].upper() for name in _OVERRIDES if name in fields), method)
        return Entry.of(url, request=record, role=Role.ASSET, **details), Asked(
            meant if meant != "GET" else method,
            url,
            body.decode(errors="replace"),
            page.url,
            is_beacon=kind in _BEACONS,
            follows_press=self.phase is Phase.PRESSING,
        )

    def _refusal(self, asked: Asked, entry: Entry) -> Refusal | None:
        """Return a refusal under the URL alone, where `explain` finds it."""
        plain = Entry.of(entry.url, depth=entry.depth, parent=entry.parent, role=Role.ASSET)
        objection = objection_to(asked, self.page.options)
        if objection and not (entry.is_plain and self.plan.admission.is_no_action(entry.url)):
            return Refusal(plain, *objection)
        reason = self.plan.admission.refusal(entry)
        detail = self.plan.admission.action_in(entry) if reason is Reason.ACTION else None
        return Refusal(plain, reason, detail) if reason else None

    async def _fetch(self, id_: str, entry: Entry, *, is_data: bool) -> Answer:
        self.answered += 1
        if is_data:
            if self.phase is not Phase.OPENING and entry.key in self._data:
                self.subresources.forget(entry)
            self._data[entry.key] = entry
            self.fetched += not self.subresources.has_answered(entry)
        self._awaited[id_] = entry
        try:
            answer = await self.subresources.fetch(entry, is_data=is_data)
        finally:
            self._awaited.pop(id_, None)
        self.was_cut_off |= answer.is_abandoned
        return answer

    def _note(self, lack: Lack | None) -> None:
        if lack and len(self.lacks) < _MOST_REQUESTS:
            self.lacks.append(lack)

    def _reply_with(self, exchange: Exchange, kind: str) -> Reply:
        head = exchange.head
        self._servers_cookies |= {one.partition("=")[0] for one in head.all("set-cookie")}
        body = unpack(exchange.body, head.tokens("content-encoding"), self.plan.size_limit)[0]
        lasts = self.subresources.lifetime if kind in (*_CODE, *_LOOKS) else 0
        return with_exchange(head, body, lasts)

    def _is_own(self, url: str) -> bool:
        return registered_domain(host_of(url)) == self._site
