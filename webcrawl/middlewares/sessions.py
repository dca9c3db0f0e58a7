"""Logins: a page waits until there is a session, and is fetched again if that was lost."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from webcrawl.core import media_types
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.logins import has_password_field, is_login_url
from webcrawl.documents.model import Document
from webcrawl.fetch.cookies import Cookie
from webcrawl.fetch.messages import Exchange, FetchError, NotNowError
from webcrawl.middlewares.base import AfterFetch, BeforeFetch, Step, Steps
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.pacing import back_off, pace
from webcrawl.policy.sessions import GOOD, WALLS, Probe, Sign
from webcrawl.urls.resolve import origin_of
from webcrawl.worker.flow.decisions import PutBack, Refuse
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.glue.requests import UNLEASED
from webcrawl.worker.glue.responses import exchange_for
from webcrawl.worker.parsing.parser import Parser
from webcrawl.worker.plan import Plan
from webcrawl.worker.sessions.session import DataProbe, Session, Suspect, Verdict
from webcrawl.worker.sessions.visitor import Visitor

_OF_CODE = (media_types.CSS, *media_types.SCRIPTS)
_MOST_FAILURES = 5  # After this many in a row, the requests of a session are given up.
_SHARE_EVERY = 16  # The probes are shared after this many good pages, and at first more often.
# Scrapy's own middlewares leave a request with these keys as it is.
_UNTOUCHED = dict.fromkeys(
    (
        "dont_redirect",
        "dont_merge_cookies",
        "dont_cache",
        "allow_offsite",
        "verbatim_url",
        UNLEASED,
    ),
    True,
)


@dataclass(eq=False)
class SessionMiddleware(BeforeFetch, AfterFetch):
    """It lies inside the pacing, so that a session's own requests fall within the page's turn."""

    crawler: Crawler
    plan: Plan
    parser: Parser
    session_jars: dict[int, list[Cookie]]
    fail: Callable[[Exception], None]
    delay_at: Callable[[str], float]

    def __post_init__(self) -> None:
        if not (self.plan.logins and self.crawler.settings.getbool("COOKIES_ENABLED")):
            raise NotConfigured
        self._sessions: dict[str, Session] = {}
        self._failures = 0

    def before_fetch(self, page: Leased, request: Request) -> Steps:
        if (session := self._session_for(page)) is None or "cookiejar" in request.meta:
            return None
        if session.needs_login and page.entry.role is not Role.ROBOTS:
            visitor = self._visitor(page, session)
            return self._guarded(page, visitor, self._log_in(page, session, visitor))
        return replace(page, session=session.number)

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Steps:
        is_read = page.entry.is_plain or (
            page.entry.role is Role.ASSET and not page.entry.is_loan
        )  # A script's POST only reads.
        is_judged = page.entry.role not in (Role.ROBOTS, Role.CHECK) and is_read
        if not (page.session and is_judged and (session := self._session_for(page))):
            return None
        visitor = self._visitor(page, session)
        visitor.wait = visitor.pace(page.exchange.seconds)
        return self._guarded(page, visitor, self._judge(page, session, visitor))

    async def _log_in(self, page: Leased, session: Session, visitor: Visitor) -> Step:
        await session.open(visitor)
        await visitor.pause()
        return replace(page, session=session.number)

    async def _judge(self, page: Fetched, session: Session, visitor: Visitor) -> Step:
        entry, evidence, history = page.entry, session.evidence, page.entry.own_history
        answer = await visitor.read(page.exchange)
        sign, is_page = answer.sign, entry.role is Role.PAGE
        is_data = entry.role is Role.ASSET and "headers" in (entry.request or {})
        is_suspect = evidence.is_suspect(sign, was_stored=bool(history and history.is_live))
        if is_suspect and (is_page or sign in WALLS or sign is Sign.FORBIDDEN):
            # A short page that only mentions logging in is no proof that cookies are stale.
            is_sure = (
                session.form or sign is not Sign.LOGIN_WALL or has_password_field(answer.markup)
            )
            is_barred = sign in WALLS and is_sure and not is_login_url((*entry.chain, entry.key)[0])
            suspect = Suspect(
                entry.url, sign, page.session, bool(is_barred), entry.is_seed and is_page, is_data
            )
            verdict = await session.judge(suspect, visitor)
            if verdict is Verdict.RENEWED:
                return _again(visitor.wait)
            if verdict is Verdict.ENDS_SESSION:
                await visitor.pause()
                return Refuse(Reason.ACTION, "the login was lost twice straight after it")
        if is_data and page.is_success and page.exchange.head.media_type not in _OF_CODE:
            session.note_data(_data_probe(entry))
        if is_page and sign in GOOD and page.is_success and not (page.view or page.probe):
            session.note_good(entry.url, sign)
            if session.good_pages % _SHARE_EVERY == 0 or session.good_pages.bit_count() == 1:
                page.origin.session_probes = evidence.to_share
        return None

    async def _guarded(self, page: Leased, visitor: Visitor, work: Awaitable[Step]) -> Step:
        """Put the page back if the session cannot be had, or cannot be judged, just now."""
        try:
            step = await work
        except UserError as error:
            self.fail(error)
            return PutBack()
        except (FetchError, NotNowError, IgnoreRequest) as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                cause = f"The login at {page.origin.name} cannot be made or checked: {error}."
                self.fail(UserError(f"{cause} The crawl is paused and nothing is lost."))
            return _again(visitor.pace(0) + back_off(self._failures, self.plan.tuning.back_off))
        self._failures = 0
        return step

    def _session_for(self, page: Leased) -> Session | None:
        logins, host = self.plan.logins, page.lease.host
        form = logins.form_for(page.entry.url)
        # A user's own spider may manage its logins itself.
        if not form and (self.plan.manifest.own_spider or not logins.covers(host)):
            return None
        if (name := f"{form.url} {form.user}" if form else host) not in self._sessions:
            origin, seeds = page.origin, self.plan.manifest.seeds
            earlier = [Probe(*probe) for probe in origin.session_probes]
            earlier = earlier or [Probe(url, "") for url in [origin.probe_url] if url]
            site = next((s for s in seeds if origin_of(s) == origin.name), f"{origin.name}/")
            cookies = logins.cookies_for(host)
            self._sessions[name] = Session(site, form, cookies, earlier, self.session_jars)
        return self._sessions[name]

    def _visitor(self, page: Leased, session: Session) -> Visitor:
        def wait_after(seconds: float) -> float:
            return pace(self.delay_at(page.lease.host), seconds, page.crawl_delay)

        check = session.form.check if session.form else None
        return Visitor(self._send, self._parse, check, wait_after)

    async def _send(self, url: str, headers: Mapping[str, str], body: bytes | None) -> Exchange:
        method, fields = "GET" if body is None else "POST", dict(headers)
        request = Request(url, None, method, fields, body, meta=_UNTOUCHED, encoding="latin-1")
        response = await self.crawler.engine.download_async(request)
        exchange = exchange_for(request, response)
        return replace(exchange, seconds=request.meta.get("download_latency", 0.0))

    async def _parse(self, exchange: Exchange) -> Document:
        entry = Entry.of(exchange.url, depth=1)
        return (await self.parser.parse(entry, exchange.head, exchange.body)).document


def _data_probe(entry: Entry) -> DataProbe:
    request = entry.request or {}
    headers = {name: value for name, (value,) in request["headers"].items() if name != "cookie"}
    body = request["body"].encode("latin-1") if request.get("method") == "POST" else None
    return DataProbe(entry.url, headers, body)


def _again(wait: float) -> PutBack:
    return PutBack(wait, slots=1, pace=wait)
