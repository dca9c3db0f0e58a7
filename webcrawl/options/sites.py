"""A crawl file's [[site]] tables, and the settings by host that they stand for."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from webcrawl.core.errors import UserError, suggestion
from webcrawl.options import values
from webcrawl.options.arguments import OPTIONS, parse_options
from webcrawl.options.hosts import PER_HOST
from webcrawl.urls.resolve import host_of, origin_of
from webcrawl.urls.seeds import Seeds, read_seeds

_KEYS = ("seeds", "scope", "own", "max_pages", "headers", "login", *PER_HOST)


@dataclass(frozen=True)
class Site:
    number: int
    seeds: Seeds
    scope: str | None
    is_own: bool
    options: dict[str, Any]  # These are the options for its hosts.
    credentials: dict[str, Any]  # This is its entry in WEBCRAWL_CREDENTIALS.

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(map(host_of, self.seeds.urls)))


def parse_site(table: Mapping[str, Any], number: int) -> Site:
    try:
        return _site(with_underscores(table), number)
    except UserError as error:
        raise UserError(f"In [[site]] number {number}: {error}") from None


def with_underscores(table: Mapping[str, Any]) -> dict[str, Any]:
    """Let a key be spelt as the command's flag is, such as max-pages."""
    return {name.replace("-", "_"): value for name, value in table.items()}


def _site(table: dict[str, Any], number: int) -> Site:
    for name in (name for name in table if name not in _KEYS):
        if name in OPTIONS or name == "job":
            raise UserError(f"{name} is for the whole crawl. Move it to the top of the file.")
        if name.isupper():
            raise UserError(f"{name} is a setting, so it belongs under [settings].")
        raise UserError(f"There is no key called {name!r}. {suggestion(name, _KEYS)}")
    if not table.get("seeds"):
        raise UserError('It has no seeds. Give some, as in seeds = ["https://example.org/"].')
    if "max_pages" in table:
        table["max_pages_per_host"] = table.pop("max_pages")
    options = parse_options({name: table[name] for name in ("scope", *PER_HOST) if name in table})
    try:
        is_own = values.flag(table.get("own", False))
    except ValueError as error:
        raise UserError(f"own says whether the site is yours. {error}") from None
    _check_login(table.get("login"))
    return Site(
        number,
        read_seeds("\n".join(table["seeds"])),
        options.pop("scope", None),
        is_own,
        options,
        {name: table[name] for name in ("headers", "login") if name in table},
    )


def _check_login(login: Any) -> None:
    """Catch a site's key that has slipped into its login, and a variable that lacks its braces."""
    if isinstance(login, dict) and (name := min(login.keys() & _KEYS, default=None)):
        raise UserError(f"{name} is the site's. Move it above the line [site.login].")
    password = str(login.get("password")) if isinstance(login, dict) else ""
    if (found := re.fullmatch(r"\$(\w+)|%(\w+)%", password)) and (
        (name := found[1] or found[2]) in os.environ
    ):
        raise UserError(f'A variable is written with braces: password = "${{{name}}}".')


def options_by_host(sites: Sequence[Site]) -> dict[str, dict[str, Any]]:
    """Return the sites' options in the form of WEBCRAWL_HOSTS."""
    return _joined([(host, site, site.options) for site in sites for host in site.hosts])


def credentials_by_origin(sites: Sequence[Site]) -> dict[str, dict[str, Any]]:
    """Return the sites' headers and logins in the form of WEBCRAWL_CREDENTIALS."""
    places = [(origin_of(url), site) for site in sites for url in site.seeds.urls]
    return _joined([(origin, site, site.credentials) for origin, site in places])


def remarks_on(sites: Sequence[Site]) -> Iterator[str]:
    """Yield a warning for each thing in the sites that does not do what it seems to."""
    by_host = options_by_host(sites)
    for site in sites:
        where = f"[[site]] number {site.number}"
        for host in site.hosts:
            if shared := ", ".join(sorted(by_host.get(host, {}).keys() - site.options)):
                yield f"{where} also gets the {shared} of another site on {host}."


def _joined(parts: list[tuple[str, Site, dict[str, Any]]]) -> dict[str, dict[str, Any]]:
    joined: dict[str, dict[str, Any]] = {}
    for place, site, given in parts:
        for name, value in given.items():
            if joined.setdefault(place, {}).setdefault(name, value) != value:
                raise UserError(
                    f"[[site]] number {site.number} gives {place} another {name} than an earlier "
                    "site does. Give both the same, or crawl them as two jobs."
                )
    return joined
