"""Credentials, and the hosts that each may be sent to. No message here quotes a value."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webcrawl.core.errors import UserError, suggestion
from webcrawl.core.text_files import decode_file
from webcrawl.fetch.cookies import Cookie, for_host, parse_cookies_txt
from webcrawl.fetch.messages import Fields
from webcrawl.options import values
from webcrawl.urls.resolve import (
    effective_port,
    host_of,
    port_of,
    resolve_site,
    try_resolve,
    without_www,
)
from webcrawl.urls.scope import registered_domain

_HEADER_NAME = re.compile(r"[!#-'*+.0-9A-Z^-z|~-]+")
_KEYS = {"user", "password", "headers", "login"}
_FORM_KEYS = ("url", "user", "password", "fields", "check")
_EXAMPLE = '{"example.org": {"user": "me", "password": "…", "headers": {"X-Key": "…"}}}'


@dataclass(frozen=True)
class FormLogin:
    url: str
    user: str
    password: str = field(repr=False)
    fields: dict[str, str] = field(repr=False)  # These add to the form's own, or replace them.
    check: str | None  # Only a page that is logged in has this text.

    @property
    def answers(self) -> tuple[str, str, dict[str, str]]:
        return self.user, self.password, self.fields


class Logins:
    def __init__(
        self, credentials: Mapping[str, Any], cookies_file: str | None, seeds: Sequence[str]
    ) -> None:
        self._fields = {_place(name): _fields(name, login) for name, login in credentials.items()}
        forms = {n: _form(n, one["login"]) for n, one in credentials.items() if "login" in one}
        places = {_place(name): form for name, form in forms.items()}
        self._forms = {(without_www(host), port): form for (host, port), form in places.items()}
        self._forms_by_site = {registered_domain(host): form for (host, _), form in places.items()}
        self._hosts = {host for host, _ in self._fields}
        self._hosts_of_forms = {without_www(host_of(form.url)) for form in forms.values()}
        self._hosts_of_forms |= {host for host, _ in self._forms}
        self._cookies = _read_cookies(cookies_file) if cookies_file else []
        seeds = seeds if credentials or cookies_file else ()
        plain = {host_of(seed) for seed in seeds if seed.startswith("http:")}
        secure = {_place(name)[0] for name in [*seeds, *credentials] if name.startswith("https://")}
        self._https_only = secure - plain

    def __bool__(self) -> bool:
        return bool(self._hosts or self._cookies)

    @property
    def forms(self) -> list[FormLogin]:
        return list(self._forms.values())

    @property
    def hosts_with_forms(self) -> list[str]:
        return sorted({host for host, _ in self._forms})

    def form_for(self, url: str) -> FormLogin | None:
        """Return the login for a URL. It covers its site's other hosts too, since cookies may."""
        host, forms = without_www(host_of(url)), self._forms
        if host_of(url) in self._https_only and url.startswith("http:"):
            return None
        own = forms.get((host, effective_port(url))) or forms.get((host, None))
        is_named = any(name == host for name, _ in forms)  # The login is for another of its ports.
        return own or (None if is_named else self._form_of_site(host))

    def _form_of_site(self, host: str) -> FormLogin | None:
        return self._forms_by_site.get(registered_domain(host)) if self._forms else None

    def fields_for(self, url: str) -> Fields:
        """Return the headers that log in at `url`.

        A host that was named with https never gets its credentials in the clear.
        """
        host = host_of(url)
        if host not in self._hosts or (host in self._https_only and url.startswith("http:")):
            return []
        return self._fields.get((host, effective_port(url))) or self._fields.get((host, None), [])

    def cookies_for(self, host: str) -> list[Cookie]:
        secure = host in self._https_only
        return [c._replace(secure=c.secure or secure) for c in for_host(self._cookies, host)]

    def covers(self, host: str) -> bool:
        """Return whether we are logged in at `host`, which makes its own cookies secrets too."""
        if host in self._hosts or without_www(host) in self._hosts_of_forms:
            return True
        if self._cookies and self.cookies_for(host):
            return True
        return self._form_of_site(host) is not None


def parse_credentials(value: Any) -> dict[str, Any]:
    try:
        return values.mapping(value)
    except ValueError as error:
        raise UserError(f"WEBCRAWL_CREDENTIALS cannot be used. {error}") from None


def _place(name: str) -> tuple[str, int | None]:
    if (url := resolve_site(name)) is None:
        raise UserError(f"WEBCRAWL_CREDENTIALS is by host, as in {_EXAMPLE}.")
    default = re.search(r":(80|443)/?$", name)  # Resolving drops a default port.
    return host_of(url), port_of(url) or (int(default[1]) if default else None)


def _fields(name: str, login: Any) -> Fields:
    if not isinstance(login, Mapping) or not login.keys() <= _KEYS:
        raise UserError(f"The credentials for {name} should look like {_EXAMPLE}.")
    headers = login.get("headers", {})
    if not isinstance(headers, Mapping) or not all(
        _HEADER_NAME.fullmatch(header) and str(value).isprintable()
        for header, value in headers.items()
    ):
        raise UserError(f"The headers for {name} should be an object of names and one-line values.")
    fields = [(header.title().encode(), str(value).encode()) for header, value in headers.items()]
    if "user" in login or "password" in login:
        pair = f"{login.get('user', '')}:{login.get('password', '')}"
        fields.append((b"Authorization", b"Basic " + base64.b64encode(pair.encode())))
    return fields


def _form(name: str, login: Any) -> FormLogin:
    problem = f"The login for {name} cannot be used."
    if not isinstance(login, Mapping) or not isinstance(more := login.get("fields", {}), Mapping):
        raise UserError(f"{problem} It and its `fields` are tables of names and values.")
    if key := min(login.keys() - _FORM_KEYS, default=None):
        raise UserError(f"{problem} It has no key called {key!r}. {suggestion(key, _FORM_KEYS)}")
    if key := next((key for key in ("url", "password") if login.get(key) in (None, "")), None):
        raise UserError(f"{problem} Its {key} is missing or empty.")
    url = str(login["url"]).strip()
    try:
        url = values.url(try_resolve(url, resolve_site(name)) if url[0] == "/" else url)
    except ValueError as error:
        raise UserError(f"{problem} Its url is the address of the login page. {error}") from None
    user, password, check = (str(login.get(key, "")) for key in ("user", "password", "check"))
    return FormLogin(url, user, password, {n: str(v) for n, v in more.items()}, check or None)


def _read_cookies(path: str) -> list[Cookie]:
    try:
        return parse_cookies_txt(decode_file(Path(path).read_bytes()))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"WEBCRAWL_COOKIES_FILE={path} cannot be used: {cause}.") from None
