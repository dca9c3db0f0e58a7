"""Proxies: their addresses, their errors, and the variables that choose them as for curl."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import unquote, urlsplit

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import FetchError, Head
from webcrawl.urls.resolve import effective_port, host_of

_PORTS = {"http": 1080, "https": 443} | dict.fromkeys(
    ("socks4", "socks4a", "socks5", "socks5h"), 1080
)
_OWN_SERVER = re.compile(r"tinyproxy|squid|privoxy|polipo|mitmproxy|zscaler", re.IGNORECASE)


@dataclass(frozen=True)
class Proxy:
    scheme: str
    host: str
    port: int
    login: tuple[str, str] | None = field(default=None, repr=False)
    authorization: bytes | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, address: str, encoding: str = "utf-8", port: int | None = None) -> "Proxy":
        """Parse an address, which needs no scheme. Without a port, it has `port` or curl's."""
        try:
            parts = urlsplit(address.strip() if "://" in address else f"http://{address.strip()}")
            if parts.scheme not in _PORTS or not parts.hostname:
                raise ValueError
            port = parts.port or (parts.scheme == "http" and port) or _PORTS[parts.scheme]
        except ValueError:
            problem = f"a proxy is host:port, or a URL with one of the schemes {', '.join(_PORTS)}"
            raise FetchError(Reason.CONNECT_ERROR, problem) from None
        if parts.username is None:
            return cls(parts.scheme, parts.hostname, port)
        login = unquote(parts.username), unquote(parts.password or "")
        basic = b"Basic " + b64encode(":".join(login).encode(encoding, "replace"))
        return cls(parts.scheme, parts.hostname, port, login, basic)

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}/"

    @property
    def is_socks(self) -> bool:
        return self.scheme.startswith("socks")

    @property
    def fields(self) -> list[tuple[bytes, bytes]]:
        return [(b"Proxy-Authorization", self.authorization)] if self.authorization else []

    def forwards(self, url: str) -> bool:
        """Return whether it reads the request for a URL, and does not only carry its bytes."""
        return url.startswith("http:") and not self.is_socks

    def check(self, head: Head) -> None:
        """Raise FetchError if the answer to a request that it forwards is its own error."""
        says_so = "x-squid-error" in head.fields or "error=" in ",".join(head.all("proxy-status"))
        is_its_own = "via" not in head.fields and _OWN_SERVER.match(head.get("server") or "")
        if head.status == 407 or (head.status == 401 and is_its_own):
            detail = f"the proxy {self} wants a login, or another one (HTTP {head.status})"
            raise FetchError(Reason.CONNECT_ERROR, detail)
        if head.status >= 400 and (says_so or is_its_own):
            raise FetchError(Reason.PROXY_ERROR, f"the proxy {self} answered {head.status}")


class Environment:
    """The proxies that variables such as https_proxy, all_proxy and no_proxy choose."""

    def __init__(self, variables: Mapping[str, str] = os.environ) -> None:
        def value(name: str) -> str:
            # In a CGI program, HTTP_PROXY may be a visitor's header.
            is_doubtful = name == "http_proxy" and "REQUEST_METHOD" in variables
            return variables.get(name) or ("" if is_doubtful else variables.get(name.upper(), ""))

        self._addresses = {s: value(f"{s}_proxy") or value("all_proxy") for s in ("http", "https")}
        self._exempt = value("no_proxy").lower().replace(",", " ").split()

    def proxy_for(self, url: str) -> Proxy | None:
        address = self._addresses.get(url.partition(":")[0])
        if not address or any(_covers(one, url) for one in self._exempt):
            return None
        return Proxy.parse(address)


def _covers(exemption: str, url: str) -> bool:
    host = host_of(url)
    if exemption in ("*", f"{host}:{effective_port(url)}"):
        return True
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        with suppress(ValueError):
            return address in ip_network(re.sub(r"[][]", "", exemption), strict=False)
        return False
    return f".{host}".endswith(f".{exemption.strip('.')}")
