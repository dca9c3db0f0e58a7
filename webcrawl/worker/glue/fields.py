"""The header fields that a request is sent with, and which of them stay out of the archive."""

from functools import cached_property

from scrapy import Request
from scrapy.http import Headers
from scrapy.settings import Settings

from webcrawl.fetch.coding import ACCEPT_ENCODING
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Fields
from webcrawl.fetch.secrecy import is_same_site, is_secret
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.plan import Plan


class RequestFields:
    def __init__(self, settings: Settings, plan: Plan, guard: Guard) -> None:
        self._plan = plan
        self._guard = guard
        given = Headers({n: v for n, v in settings.getdict("DEFAULT_REQUEST_HEADERS").items() if v})
        self._default_secrets = {
            (name, value) for name, values in given.items() for value in values if _is_secret(name)
        }
        self._codings = (
            ACCEPT_ENCODING if settings.getbool("COMPRESSION_ENABLED") else ""
        ).encode()

    @cached_property
    def _seed_sites(self) -> set[str]:
        return {registered_domain(host_of(seed)) for seed in self._plan.manifest.seeds}

    def of(self, request: Request, url: str, page: Leased | None) -> tuple[Fields, Fields]:
        """Return the fields that may be recorded, and the secret ones."""
        login = self._plan.logins.fields_for(url)
        replaced = {b"Proxy-Authorization", *(name for name, _ in login)} - {b"Cookie"}
        headers = dict.items(request.headers)
        given = [(name, one) for name, values in headers if name not in replaced for one in values]
        if b"Accept-Encoding" not in request.headers:
            given.append((b"Accept-Encoding", (page and self._codings) or b"identity"))
        if self._default_secrets and self._is_elsewhere(request, url, page):
            given = [field for field in given if field not in self._default_secrets]
        if (earlier := request.meta.get("redirect_urls")) and _follows_scrapy(page):
            is_away = not is_same_site(earlier[0], url)
            given = [f for f in given if f[0] == b"Cookie" or not (is_away and _is_secret(f[0]))]
        secret = [*login, *(field for field in given if _is_secret(field[0]))]
        return [field for field in given if not _is_secret(field[0])], _with_one_cookie(secret)

    def _is_elsewhere(self, request: Request, url: str, page: Leased | None) -> bool:
        """Return whether a site, and not the user, has sent a request to another site."""
        earlier = request.meta.get("redirect_urls") or (page.entry.chain if page else ())
        if earlier and not is_same_site(earlier[0], url):
            return True
        if page is None:
            return False
        if not self._plan.manifest.own_spider:  # Its links may lead anywhere.
            host = page.entry.host
            return registered_domain(host) not in self._seed_sites and not self._guard.trusts(host)
        return bool(page.entry.subject and not self._guard.trusts(page.entry.host))


def _follows_scrapy(page: Leased | None) -> bool:
    """Return whether Scrapy's middleware follows its redirects, which copies all the headers."""
    return page is None or page.entry.is_loan


def _is_secret(name: bytes) -> bool:
    return is_secret(name.decode("latin-1"))


def _with_one_cookie(fields: list[tuple[bytes, bytes]]) -> Fields:
    cookies = b"; ".join(value for name, value in fields if name == b"Cookie")
    return [f for f in fields if f[0] != b"Cookie"] + ([(b"Cookie", cookies)] if cookies else [])
