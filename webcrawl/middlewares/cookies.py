"""Cookies, kept for each host apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings

from webcrawl.fetch.cookies import Cookie, cookie_header, updated
from webcrawl.frontier.host import Host
from webcrawl.middlewares.base import AfterFetch, BeforeFetch
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.plan import Plan

_STATE_KEY = "cookies"


@dataclass(eq=False)
class CookieMiddleware(BeforeFetch, AfterFetch):
    """Cookies are kept in the host's state. Those of a login stay in this process."""

    settings: Settings
    plan: Plan

    def __post_init__(self) -> None:
        if not self.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._logins = self.plan.logins
        self._private: dict[tuple[str, str], list[Cookie]] = {}

    def before_fetch(self, page: Leased, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        if request.cookies:
            self._update(page.origin.host, request, list(_as_set_cookie(request)))
        if header := self._header(page.origin.host, request):
            request.headers[b"Cookie"] = header.encode("latin-1")

    def after_fetch(self, page: Fetched, request: Request, response: Response) -> Fetched:
        host = page.origin.host
        if request.meta.get("dont_merge_cookies"):
            return page
        if 300 <= response.status < 400:
            sent, due = request.headers.get(b"Cookie") or b"", self._header(host, request)
            has_missed = due.count(";") + bool(due) > sent.count(b";") + bool(sent)
            page = replace(page, missed_cookie=has_missed)
        if set_cookie := page.exchange.head.all("set-cookie"):
            page = replace(page, gained_cookie=self._update(host, request, set_cookie))
        return page

    def _header(self, host: Host, request: Request) -> str:
        cookies = self._cookies(host, _jar_of(request))
        return (cookie_header(cookies, request.url) or "") if cookies else ""

    def _update(self, host: Host, request: Request, set_cookie: list[str]) -> bool:
        """Store the cookies, and return whether any is new."""
        before = self._cookies(host, jar := _jar_of(request))
        after = updated(before, request.url, set_cookie)
        if (host.name, jar) in self._private:
            self._private[host.name, jar] = after
        else:
            host.write(jar, after or None)
        return not {cookie.name for cookie in after} <= {cookie.name for cookie in before}

    def _cookies(self, host: Host, jar: str) -> list[Cookie]:
        if (host.name, jar) not in self._private and self._logins.covers(host.name):
            self._private[host.name, jar] = self._logins.cookies_for(host.name)
        if (host.name, jar) in self._private:
            return self._private[host.name, jar]
        return [Cookie(*cookie) for cookie in host.read(jar) or ()]


def _jar_of(request: Request) -> str:
    jar = request.meta.get("cookiejar")
    return _STATE_KEY if jar is None else f"{_STATE_KEY} {jar!a}"


def _as_set_cookie(request: Request) -> Iterator[str]:
    given: Any = request.cookies
    if isinstance(given, dict):
        given = [{"name": name, "value": value} for name, value in given.items()]
    for cookie in given:
        name, value, path = (_text(cookie.get(part, "/")) for part in ("name", "value", "path"))
        yield f"{name}={value}; Path={path}"


def _text(value: object) -> str:
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")
