"""Cookies: those of a host, those that its site shares, and those of a login."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings

from webcrawl.fetch.cookies import Cookie, cookie_header, updated
from webcrawl.middlewares.base import AfterFetch, BeforeFetch, Steps
from webcrawl.urls.scope import registered_domain
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.lookups import Lookups
from webcrawl.worker.plan import Plan
from webcrawl.worker.site_cookies import SiteCookies
from webcrawl.worker.subresources import Subresources

_STATE_KEY = "cookies"


@dataclass(eq=False)
class CookieMiddleware(BeforeFetch, AfterFetch):
    """Cookies are kept in the host's state. Those of a login stay in this process."""

    settings: Settings
    plan: Plan
    session_jars: dict[int, list[Cookie]]
    subresources: Subresources
    dispatcher: Dispatcher
    lookups: Lookups

    def __post_init__(self) -> None:
        if not self.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._logins = self.plan.logins
        self._private: dict[tuple[str, str], list[Cookie]] = {}
        self._of_logins: dict[str, dict[str, Cookie]] = {}  # by site, and then by identity
        is_fleet = bool(self.plan.manifest.redis_url)
        self._sites = SiteCookies(self.dispatcher, self.lookups, is_fleet=is_fleet)

    def before_fetch(self, page: Leased, request: Request) -> Steps:
        if request.meta.get("dont_merge_cookies"):
            return None
        if self._sites.is_stale(page):
            return self._read_and_add(page, request)
        self._add(page, request)
        return None

    async def _read_and_add(self, page: Leased, request: Request) -> None:
        await self._sites.read(page)
        self._add(page, request)

    def _add(self, page: Leased, request: Request) -> None:
        if request.cookies:
            self._update(page, request, list(_as_set_cookie(request)))
        if header := self._header(page, request):
            of_scripts = (page.entry.request or {}).get("headers", {}).get("cookie", [])
            request.headers[b"Cookie"] = "; ".join([header, *of_scripts]).encode("latin-1")

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Fetched:
        if request.meta.get("dont_merge_cookies"):
            return page
        if 300 <= response.status < 400:
            sent, due = request.headers.get(b"Cookie") or b"", self._header(page, request)
            has_missed = due.count(";") + bool(due) > sent.count(b";") + bool(sent)
            page = replace(page, missed_cookie=has_missed)
        if set_cookie := page.exchange.head.all("set-cookie"):
            page = replace(page, gained_cookie=self._update(page, request, set_cookie))
        if request.body and self.subresources.awaits(page.lease):
            page = _without_values(
                page, chain(*self.session_jars.values(), *self._private.values())
            )
        if page.options.render != "never":
            page = replace(page, cookies=tuple(self._cookies(page, request)))
        return page

    def _cookies(self, page: Leased, request: Request) -> list[Cookie]:
        jar = self._private_jar(page, request)
        if jar is not None:
            return jar
        own = [Cookie(*cookie) for cookie in page.origin.host.read(_jar_of(request)) or ()]
        return self._sites.merged(page.lease.host, _jar_of(request), own)

    def _header(self, page: Leased, request: Request) -> str:
        cookies = self._cookies(page, request)
        if self._logins:  # What a login's host shares with its site stays in this process too.
            shared = self._sites.merged(page.lease.host, _jar_of(request), [])
            shared += self._of_logins.get(registered_domain(page.lease.host), {}).values()
            cookies = list({one.identity: one for one in (*shared, *cookies)}.values())
        return (cookie_header(cookies, request.url) or "") if cookies else ""

    def _update(self, page: Leased, request: Request, set_cookie: list[str]) -> bool:
        """Store the cookies, and return whether any is new."""
        jar = self._private_jar(page, request)
        before = list(self._cookies(page, request))
        after = updated(before, request.url, set_cookie)
        if jar is None:
            page.origin.host.write(_jar_of(request), after or None)
            self._sites.note(page, _jar_of(request), before, after)
        else:
            jar[:] = after
            if not self._logins.form_for(page.entry.url):  # A form's jar serves its whole site.
                shared = self._of_logins.setdefault(registered_domain(page.lease.host), {})
                for gone in {one.identity for one in before} - {one.identity for one in after}:
                    shared.pop(gone, None)
                shared |= {
                    one.identity: one for one in after if one.is_shared and one not in before
                }
        return not {cookie.name for cookie in after} <= {cookie.name for cookie in before}

    def _private_jar(self, page: Leased, request: Request) -> list[Cookie] | None:
        if page.session:
            return self.session_jars[page.session]
        host, name = page.lease.host, _jar_of(request)
        if (host, name) not in self._private and self._logins.covers(host):
            self._private[host, name] = self._logins.cookies_for(host)
        return self._private.get((host, name))


def _without_values(page: Fetched, cookies: Iterable[Cookie]) -> Fetched:
    """Blot out of a recorded request the cookies that a script has copied into its body."""
    recorded = page.exchange.request
    for value in (c.value.encode("latin-1") for c in cookies if c.value and len(c.value) >= 8):
        recorded = recorded.replace(value, b"x" * len(value))
    return replace(page, exchange=replace(page.exchange, request=recorded))


def _jar_of(request: Request) -> str:
    jar = request.meta.get("cookiejar")
    return _STATE_KEY if jar is None else f"{_STATE_KEY} {jar!a}"


def _as_set_cookie(request: Request) -> Iterator[str]:
    given: Any = request.cookies
    if isinstance(given, dict):
        given = [{"name": name, "value": value} for name, value in given.items()]
    for cookie in given:
        name, value, path = (_text(cookie.get(part, "/")) for part in ("name", "value", "path"))
        domain = f"; Domain={_text(cookie['domain'])}" if cookie.get("domain") else ""
        yield f"{name}={value}; Path={path}{domain}{'; Secure' if cookie.get('secure') else ''}"


def _text(value: object) -> str:
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")
