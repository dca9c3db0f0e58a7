"""Resolving a link to the address that a browser would fetch (WHATWG URL Standard).

Everywhere else, "a URL" is a result of `resolve`: ASCII, http or https, with a path, and without a
fragment or a password. That is what lets the functions below cut it up cheaply. The URL of a page
that is rendered may also end in a route: see routes.py.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

import ada_url

_schemes: tuple[str, ...] = ("http://", "https://")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def resolve(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """Return the URL that `href` leads to, or None if the job does not fetch its scheme.

    `encoding` is the Python codec of the document that holds the link. Raise ValueError if `href`
    is malformed.
    """
    if not href.isascii() and not encoding.startswith("utf"):
        href = _encode_query(href, encoding)
    url = ada_url.join_url(base, href) if base else ada_url.URL(href).href
    if not url.startswith(_schemes):
        return None
    url = url.partition("#")[0]
    if not url.startswith("http"):
        url = _with_host_and_path(url)
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def allow_schemes(names: Iterable[str]) -> None:
    """Accept these schemes for the rest of this process, since the job has a handler for each."""
    global _schemes
    _schemes = tuple(dict.fromkeys([*_schemes, *(f"{name}://" for name in names)]))


def _with_host_and_path(url: str) -> str:
    """Normalise the host and the path, which the URL Standard does only for schemes it knows."""
    parts = ada_url.URL(url)
    host = ada_url.URL(f"http://{parts.hostname}").hostname + (parts.port and f":{parts.port}")
    return f"{parts.protocol}//{host}{parts.pathname or '/'}{parts.search}"


def try_resolve(href: str, base: str | None = None) -> str | None:
    """Resolve `href` as `resolve` does, but return None if it is malformed."""
    try:
        return resolve(href, base)
    except ValueError:
        return None


def resolve_site(name: str) -> str | None:
    """Return the URL of a site that is named by a URL, or by a host with or without a port."""
    return try_resolve(name if "://" in name else f"http://{name}")


def _encode_query(href: str, encoding: str) -> str:
    """Percent-encode the query in its document's encoding. A path is always in UTF-8."""

    def escape(character: str) -> str:
        try:
            return quote(character.encode(encoding), safe="")
        except UnicodeEncodeError:
            return f"%26%23{ord(character)}%3B"

    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + _NON_ASCII.sub(lambda run: "".join(map(escape, run[0])), query)


def authority_of(url: str) -> str:
    """Return the host, with the port unless that is the scheme's default."""
    return url.split("/", 3)[2]


def host_of(url: str) -> str:
    """Return the host's name or address, which is the unit of politeness."""
    return _host_in(url.split("/", 3)[2])


@lru_cache(maxsize=16384)
def _host_in(authority: str) -> str:
    if ":" in authority and not authority.endswith("]"):
        authority = authority.rpartition(":")[0]
    return authority.rstrip(".") or authority


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def port_of(url: str) -> int | None:
    """Return the port, or None if it is the scheme's default."""
    port = authority_of(url).rpartition("]")[2].partition(":")[2]
    return int(port) if port else None


def effective_port(url: str) -> int:
    """Return the port to connect to."""
    return port if (port := port_of(url)) is not None else 443 if url.startswith("https:") else 80


def origin_of(url: str) -> str:
    return url[: url.index("/", url.index(":") + 3)]


def target_of(url: str) -> str:
    """Return the path, the query and any route."""
    return url[url.index("/", url.index(":") + 3) :]
