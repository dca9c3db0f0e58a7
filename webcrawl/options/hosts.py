"""The options that can differ from host to host."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from webcrawl.core.errors import UserError, suggestion
from webcrawl.options import values
from webcrawl.options.arguments import Options, parse_options
from webcrawl.urls.resolve import host_of, without_www
from webcrawl.urls.routes import has_route, without_route
from webcrawl.urls.scope import SCOPES

_OF_RENDERING = ("wait_for", "click", "allow_post", "deny_post", "screenshots")
PER_HOST = (
    *("allow", "deny", "delay", "host_concurrency", "max_depth", "max_pages_per_host"),
    *("render", "types", "views", "content", "drop"),
    *_OF_RENDERING,
)


def parse_hosts(value: Any) -> dict[str, dict[str, Any]]:
    """Parse the setting WEBCRAWL_HOSTS, which looks like {"example.org": {"delay": 5}}."""
    hosts = {}
    for host, given in values.mapping(value).items():
        if not isinstance(given, Mapping):
            raise ValueError(f'Give {host} an object of options, such as {{"delay": 5}}.')
        named = {("max_pages_per_host" if n == "max_pages" else n): v for n, v in given.items()}
        if name := min(named.keys() - PER_HOST, default=None):
            raise ValueError(f"{name!r} cannot be set for {host}. {suggestion(name, PER_HOST)}")
        try:
            hosts[values.host(host)] = parse_options(named)
        except UserError as error:
            raise ValueError(f"For {host}, {error}") from None
    return hosts


def parse_scopes(value: Any) -> dict[str, str]:
    """Parse the setting WEBCRAWL_SCOPES, which gives a seed a scope of its own."""
    scope = values.one_of(SCOPES)
    return {values.url(seed): scope(kind) for seed, kind in values.mapping(value).items()}


class HostOptions:
    """The options in force at each host. Options for a host also apply with or without www."""

    def __init__(self, options: Options, overrides: Mapping[str, Mapping[str, Any]]) -> None:
        self._default = options
        self._own = frozenset(map(without_www, options.own))
        named = {host: replace(options, **changes) for host, changes in overrides.items()}
        self._by_host = {without_www(host): own for host, own in named.items()} | named

    def __getitem__(self, host: str) -> Options:
        return self._by_host.get(host) or self._by_host.get(without_www(host), self._default)

    def __iter__(self) -> Iterator[Options]:
        """Yield the crawl's options, and those of each host that has its own."""
        return iter([self._default, *self._by_host.values()])

    def as_crawled(self, seed: str) -> str:
        """Return a seed without its route, unless its host is rendered."""
        return seed if has_route(seed) and self[host_of(seed)].keeps_routes else without_route(seed)

    def is_own(self, host: str) -> bool:
        return without_www(host) in self._own

    @property
    def longest_delay(self) -> float:
        return max(options.delay for options in self)


def idle_render_options(hosts: HostOptions) -> list[str]:
    """Return the options for the browser that are given, but for no host that is rendered."""
    modes = {name: {one.render for one in hosts if getattr(one, name)} for name in _OF_RENDERING}
    return [name for name, found in modes.items() if found == {"never"}]
