"""From what a page says to the address that a browser would fetch (WHATWG URL Standard).

Everywhere else, "a URL" is a result of `resolve`: ASCII, http or https, with a path, and
without a fragment or a password. That is what lets the functions below cut it up cheaply.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

import ada_url

_schemes: tuple[str, ...] = ("http://", "https://")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def resolve(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL that `href` leads to, or None if its scheme is not ours.

    `encoding` is the Python codec of the document that holds the link.
    Raises ValueError if `href` is malformed.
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
    """For the rest of this process, since a job has a handler for each."""
    global _schemes
    _schemes = tuple(dict.fromkeys([*_schemes, *(f"{name}://" for name in names)]))


def _with_host_and_path(url: str) -> str:
    """The URL Standard leaves these as they are written, in the schemes that it does not know."""
    parts = ada_url.URL(url)
    host = ada_url.URL(f"http://{parts.hostname}").hostname + (parts.port and f":{parts.port}")
    return f"{parts.protocol}//{host}{parts.pathname or '/'}{parts.search}"


def try_resolve(href: str, base: str | None = None) -> str | None:
    """Like `resolve`, with None for a malformed `href` too."""
    try:
        return resolve(href, base)
    except ValueError:
        return None


def resolve_site(name: str) -> str | None:
    """Return the URL of a site that is named by a URL, or by a host with or without a port."""
    return try_resolve(name if "://" in name else f"http://{name}")


def _encode_query(href: str, encoding: str) -> str:
    """A path is always UTF-8, but a query takes the encoding of its document."""

    def escape(character: str) -> str:
        try:
            return quote(character.encode(encoding), safe="")
        except UnicodeEncodeError:
            return f"%26%23{ord(character)}%3B"

    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + _NON_ASCII.sub(lambda run: "".join(map(escape, run[0])), query)


def authority_of(url: str) -> str:
    """The host, with the port unless it is the scheme's default."""
    return url.split("/", 3)[2]


def host_of(url: str) -> str:
    """The host's name or address, which is the unit of politeness."""
    authority = url.split("/", 3)[2]
    if ":" in authority and not authority.endswith("]"):
        authority = authority.rpartition(":")[0]
    return authority.rstrip(".") or authority


def port_of(url: str) -> int | None:
    """The port, unless it is the scheme's default."""
    port = authority_of(url).rpartition("]")[2].partition(":")[2]
    return int(port) if port else None


def effective_port(url: str) -> int:
    """Return the port to connect to."""
    return port if (port := port_of(url)) is not None else 443 if url.startswith("https:") else 80


def origin_of(url: str) -> str:
    return url[: url.index("/", url.index(":") + 3)]


def target_of(url: str) -> str:
    """The path and the query."""
    return url[url.index("/", url.index(":") + 3) :]
