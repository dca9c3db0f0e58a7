"""The scope, which decides from the seeds which URLs belong to a crawl."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import accumulate

from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import authority_of, host_of, port_of, target_of, without_www
from webcrawl.urls.routes import without_route
from webcrawl.urls.seed_index import SeedIndex

SCOPES = ("prefix", "host", "domain", "web")

_FILE_NAME = re.compile(r"[^/]*\.[A-Za-z]\w{0,4}$")


class Scope:
    """The URLs that a crawl may follow.

    A host is one site over http and https, and with or without www. Another port is another site.
    """

    def __init__(
        self, kind: str, seeds: Iterable[str], by_seed: Mapping[str, str] | None = None
    ) -> None:
        """`by_seed` holds the seeds whose scope is of another kind than the crawl's."""
        self._kind = kind
        self._by_seed = by_seed or {}
        self._by_site = {_site(seed): own for seed, own in self._by_seed.items()}
        self._seeds = seeds if isinstance(seeds, SeedIndex) else SeedIndex(seeds)
        self._is_web = kind == "web" and not (self._by_seed and self._seeds)
        self._domains: set[str] = set()
        self._folders: dict[str, set[str]] = defaultdict(set)  # These go by site.
        # The seeds of a host count from when it is first asked about, but these reach beyond it.
        self._hosts_read: set[str] = set()
        if kind == "domain" or self._by_seed:
            self.widen(seed for seed in self._seeds if self._kind_at(seed) in ("domain", "web"))

    def kind_of(self, start: str) -> str:
        """Return the kind of scope around a seed, or around the URL that a seed has moved to."""
        return self._by_seed.get(without_route(start)) or self._by_site.get(
            _site(start), self._kind
        )

    def _kind_at(self, seed: str) -> str:
        return self._by_seed.get(without_route(seed), self._kind)

    def widen(self, seeds: Iterable[str]) -> None:
        for seed in seeds:
            if (kind := self._kind_at(seed)) == "web":
                self._is_web = True
            elif kind == "domain":
                self._domains.add(registered_domain(host_of(seed)))
            else:
                key = canonical_key(seed)
                self._folders[_site(key)].add(_folder(key) if kind == "prefix" else "/")

    def covers(self, key: str) -> bool:
        if self._covers_domain(key):
            return True
        folders = self._folders_at(key)
        if not folders or "/" in folders:
            return bool(folders)
        return not folders.isdisjoint(accumulate(f"{name}/" for name in _path(key).split("/")))

    def covers_site(self, key: str) -> bool:
        return self._covers_domain(key) or bool(self._folders_at(key))

    def _folders_at(self, key: str) -> set[str] | None:
        host = host_of(key)
        if host not in self._hosts_read and (seeds := list(self._seeds.at_host(host))):
            self.widen(seeds)
            self._hosts_read.add(host)
        return self._folders.get(_site(key))

    def _covers_domain(self, key: str) -> bool:
        domains = self._domains
        return self._is_web or bool(domains and registered_domain(host_of(key)) in domains)


def _site(key: str) -> str:
    return _site_at(authority_of(key))


@lru_cache(maxsize=16384)
def _site_at(authority: str) -> str:
    url = f"http://{authority}/"
    return f"{without_www(host_of(url))}:{port_of(url)}"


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
