"""How a request travels, by Scrapy's settings and its meta: TLS, proxy and local address."""

import ssl
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.fetch.proxies import Environment, Proxy
from webcrawl.fetch.tls import Tls

_VERSIONS = {
    "TLSv1.0": ssl.TLSVersion.TLSv1,
    "TLSv1.1": ssl.TLSVersion.TLSv1_1,
    "TLSv1.2": ssl.TLSVersion.TLSv1_2,
    "TLSv1.3": ssl.TLSVersion.TLSv1_3,
}
_CIPHERS = "DOWNLOADER_CLIENT_TLS_CIPHERS"


def tls_of(settings: Settings, authorities: str | None) -> Tls:
    """Raise UserError if a setting cannot be used."""
    versions = []
    for name in ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION"):
        if (given := settings[name]) and given not in _VERSIONS:
            raise UserError(f"{name}={given} cannot be used. Give one of {', '.join(_VERSIONS)}.")
        versions.append(_VERSIONS.get(given))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers(
            ciphers := settings[_CIPHERS] or "DEFAULT"
        )
    except ssl.SSLError:
        raise UserError(f"{_CIPHERS}={ciphers} cannot be used: it names no cipher.") from None
    return Tls(settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"), authorities, ciphers, *versions)


class Transport:
    def __init__(self, settings: Settings) -> None:
        self._environment = Environment() if settings.getbool("HTTPPROXY_ENABLED") else None
        self._encoding = settings["HTTPPROXY_AUTH_ENCODING"] or "latin-1"
        self._source = settings["DOWNLOAD_BIND_ADDRESS"]

    def proxy_for(self, request: Request, url: str) -> Proxy | None:
        """Return the proxy that a request's meta names, or else the environment's."""
        meta = request.meta
        # A project that lists Scrapy's own middleware has had the meta filled from the environment.
        if "proxy" not in meta or meta.get("_scheme_proxy"):
            return self._environment.proxy_for(url) if self._environment else None
        if not meta["proxy"]:
            return None
        proxy = Proxy.parse(meta["proxy"], self._encoding, port=80)
        given = request.headers.get(b"Proxy-Authorization")
        return proxy if proxy.login else replace(proxy, authorization=given)

    def source_for(self, request: Request) -> tuple[str, int] | None:
        source: Any = request.meta.get("bindaddress") or self._source
        if not source:
            return None
        return (source, 0) if isinstance(source, str) else (str(source[0]), int(source[1]))
