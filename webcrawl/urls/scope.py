"""The scope, which decides from the seeds which URLs belong to a crawl."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache

from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of, port_of, target_of
from webcrawl.urls.routes import without_route

SCOPES = ("prefix", "host", "domain", "web")

_FILE_NAME = re.compile(r"[^/]*\.[A-Za-z]\w{0,4}$")


class Scope:
    """The URLs that a crawl may follow.

    A host is one site over http and https, and with or without www. Another port is another site.
    """

    def __init__(
        self, kind: str, seeds: Sequence[str], by_seed: Mapping[str, str] | None = None
    ) -> None:
        """`by_seed` holds the seeds whose scope is of another kind than the crawl's."""
        self._kind = kind
        self._by_seed = by_seed or {}
        self._by_site = {_site(seed): own for seed, own in self._by_seed.items()}
        self._is_web = kind == "web" and not seeds
        self._domains: set[str] = set()
        self._prefixes: dict[str, set[str]] = defaultdict(set)
        self.widen(seeds)

    def kind_of(self, start: str) -> str:
        """Return the kind of scope around a seed, or around the URL that a seed has moved to."""
        return self._by_seed.get(without_route(start)) or self._by_site.get(
            _site(start), self._kind
        )

    def widen(self, seeds: Iterable[str]) -> None:
        for seed in seeds:
            key, kind = canonical_key(seed), self._by_seed.get(without_route(seed), self._kind)
            if kind == "web":
                self._is_web = True
            elif kind == "domain":
                self._domains.add(registered_domain(host_of(key)))
            else:
                self._prefixes[_site(key)].add(_folder(key) if kind == "prefix" else "/")

    def covers(self, key: str) -> bool:
        if self._covers_domain(key):
            return True
        prefixes = self._prefixes.get(_site(key))
        return bool(prefixes and f"{_path(key)}/".startswith(tuple(prefixes)))

    def covers_site(self, key: str) -> bool:
        return _site(key) in self._prefixes or self._covers_domain(key)

    def _covers_domain(self, key: str) -> bool:
        domains = self._domains
        return self._is_web or bool(domains and registered_domain(host_of(key)) in domains)


def _site(key: str) -> str:
    return f"{without_www(host_of(key))}:{port_of(key)}"


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def site_of(host: str) -> str:
    """Return the name that a host shares with its likely mirrors."""
    return re.sub(r"^(www\d?|m|mobile)\.", "", host)


def has_public_suffix(host: str) -> bool:
    return not host.endswith(("]", "localhost", *"0123456789")) and bool(_public_suffix()(host))


def _path(key: str) -> str:
    return target_of(without_route(key)).partition("?")[0]


def _folder(key: str) -> str:
    """Return the key's folder, which is /docs/ for /docs/, /docs and /docs/index.html alike."""
    return _FILE_NAME.sub("", _path(key)).rstrip("/") + "/"


@lru_cache(maxsize=65536)
def registered_domain(host: str) -> str:
    """Return the part of a host's name that one owner holds, by the public suffix list."""
    if host.startswith("[") or host.replace(".", "").isdigit():
        return host
    # By the list's default rule, an unknown top-level domain is a suffix of one label.
    labels = _public_suffix()(host).count(".") + 2
    return ".".join(host.split(".")[-labels:])


@cache
def _public_suffix() -> Callable[[str], str]:
    import tldextract  # It is slow to import, and most crawls do not need it.

    offline = tldextract.TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True
    )
    return lambda host: offline(host).suffix
