"""Cookies, kept for each host apart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings

from webcrawl.fetch.cookies import Cookie, cookie_header, updated
from webcrawl.middlewares.base import AfterFetch, BeforeFetch
from webcrawl.worker.flow.stages import Fetched, Leased
from webcrawl.worker.plan import Plan
from webcrawl.worker.subresources import Subresources

_STATE_KEY = "cookies"


@dataclass(eq=False)
class CookieMiddleware(BeforeFetch, AfterFetch):
    """Cookies are kept in the host's state. Those of a login stay in this process."""

    settings: Settings
    plan: Plan
    session_jars: dict[int, list[Cookie]]
    subresources: Subresources

    def __post_init__(self) -> None:
        if not self.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._logins = self.plan.logins
        self._private: dict[tuple[str, str], list[Cookie]] = {}

    def before_fetch(self, page: Leased, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        if request.cookies:
            self._update(page, request, list(_as_set_cookie(request)))
        if header := self._header(page, request):
            of_scripts = self.subresources.awaits(page.lease) and request.headers.get(b"Cookie")
            header += f"; {of_scripts.decode()}" if of_scripts else ""
            request.headers[b"Cookie"] = header.encode("latin-1")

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
        return _shared_jar(page, request) if jar is None else jar

    def _header(self, page: Leased, request: Request) -> str:
        cookies = self._cookies(page, request)
        return (cookie_header(cookies, request.url) or "") if cookies else ""

    def _update(self, page: Leased, request: Request, set_cookie: list[str]) -> bool:
        """Store the cookies, and return whether any is new."""
        jar = self._private_jar(page, request)
        before = _shared_jar(page, request) if jar is None else list(jar)
        after = updated(before, request.url, set_cookie)
        if jar is None:
            page.origin.host.write(_jar_of(request), after or None)
        else:
            jar[:] = after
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


def _shared_jar(page: Leased, request: Request) -> list[Cookie]:
    return [Cookie(*cookie) for cookie in page.origin.host.read(_jar_of(request)) or ()]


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
