"""Cookies, as a plain list that travels with a lease.

The rules for setting and sending them come from http.cookiejar. Two of RFC 6265 that it lacks are
added: a cookie without a Domain is for its own host alone, and none is for a public suffix.
"""

import http.cookiejar
import re
import urllib.request
from collections.abc import Iterable
from email.message import Message
from types import SimpleNamespace
from typing import Any, NamedTuple

from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain

MAX_COOKIES = 50  # RFC 6265, 6.1 asks for at least this number and this size.
MAX_COOKIE_SIZE = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")  # Browsers drop a cookie that holds one.
_DOMAIN = re.compile(r";\s*domain\s*=\s*\.?([^;\s]*)", re.IGNORECASE)
_FLAGS = {"TRUE": True, "FALSE": False}
_FIELDS = "a domain, TRUE or FALSE, a path, TRUE or FALSE, an expiry in seconds, a name and a value"


class Cookie(NamedTuple):
    name: str
    value: str | None
    domain: str  # It starts with a dot if subdomains get the cookie too.
    path: str
    secure: bool
    expires: int | None
    http_only: bool = True  # Scripts may not read it. This is assumed where it is not known.

    @property
    def is_shared(self) -> bool:
        return self.domain.startswith(".")

    @property
    def identity(self) -> str:
        return f"{self.domain} {self.path} {self.name}"


def cookie_header(cookies: Iterable[Cookie], url: str) -> str | None:
    request = urllib.request.Request(url)
    own = (host := host_of(url), f"{host}.local")
    _jar(c for c in cookies if c.is_shared or c.domain in own).add_cookie_header(request)
    return request.get_header("Cookie")


def updated(cookies: Iterable[Cookie], url: str, set_cookie: Iterable[str]) -> list[Cookie]:
    headers = Message()
    usable = [v for v in set_cookie if len(v) <= MAX_COOKIE_SIZE and not _CONTROL.search(v)]
    for value in usable[:MAX_COOKIES]:
        if allowed := _within_site(value, host_of(url)):
            headers["Set-Cookie"] = allowed
    response: Any = SimpleNamespace(info=lambda: headers)
    jar = _jar(cookies)
    jar.extract_cookies(response, urllib.request.Request(url))
    jar.clear_expired_cookies()
    kept = list(jar)[-MAX_COOKIES:]
    return [Cookie(c.name, c.value, c.domain, c.path, c.secure, c.expires, _hides(c)) for c in kept]


def _within_site(set_cookie: str, host: str) -> str | None:
    """Return a Set-Cookie value, unless its Domain lies above the host's site (section 5.3)."""
    if not (domains := [name for name in _DOMAIN.findall(set_cookie) if name]):
        return set_cookie
    domain, site = domains[-1].lower(), registered_domain(host)
    if domain == host and (host.strip("[]:.0123456789") == "" or "." not in host or ":" in host):
        return _DOMAIN.sub("", set_cookie)  # An address or a bare name has no subdomains.
    return set_cookie if f".{domain}".endswith(f".{site}") else None


def _hides(cookie: http.cookiejar.Cookie) -> bool:
    """Return whether it has the attribute HttpOnly, whose name the jar keeps as it was spelt."""
    return any(name.lower() == "httponly" for name in vars(cookie)["_rest"])


def _jar(cookies: Iterable[Cookie]) -> http.cookiejar.CookieJar:
    jar = http.cookiejar.CookieJar()
    for name, value, domain, path, secure, expires, http_only in cookies:
        if "." not in domain:  # The jar gives this ending to a host without dots.
            domain += ".local"
        shared = domain.startswith(".")
        where = (None, False, domain, shared, shared, path, True)
        rest = {"HttpOnly": ""} if http_only else {}
        jar.set_cookie(
            http.cookiejar.Cookie(0, name, value, *where, secure, expires, False, None, None, rest)
        )
    return jar


def parse_cookies_txt(text: str) -> list[Cookie]:
    """Parse the Netscape format that curl, wget and browser extensions write.

    MozillaCookieJar would refuse a file without its heading, and drop every session cookie.
    """
    cookies = []
    for number, line in enumerate(text.splitlines(), 1):
        http_only = line.strip(" ").startswith("#HttpOnly_")
        line = line.strip(" ").removeprefix("#HttpOnly_")
        if not line.strip() or line.startswith("#"):
            continue
        fields = re.split(" *\t *", line) if "\t" in line else line.split(None, 6)
        try:
            domain, shared, path, secure, expires, name, value = [*fields, ""][:7]
            is_shared, is_secure = _FLAGS[shared.upper()], _FLAGS[secure.upper()]
            expiry = max(int(float(expires or 0)), 0) or None
        except (ValueError, OverflowError, KeyError):
            raise ValueError(f"line {number} is not a cookie, which has {_FIELDS}") from None
        if _CONTROL.search(line):
            raise ValueError(f"line {number} has a control character, which no cookie may hold")
        domain = ("." if is_shared else "") + domain.lstrip(".").lower()
        name, value = (part.encode().decode("latin-1") for part in (name, value))
        cookies.append(Cookie(name, value, domain, path, is_secure, expiry, http_only))
    return cookies


def for_host(cookies: Iterable[Cookie], host: str) -> list[Cookie]:
    """Return the cookies of a cookies.txt file that apply to `host`, as that host's own."""
    return [
        cookie._replace(domain=host) if cookie.domain[1:] == host else cookie
        for cookie in cookies
        if cookie.domain == host or (cookie.domain[0] == "." and f".{host}".endswith(cookie.domain))
    ]
