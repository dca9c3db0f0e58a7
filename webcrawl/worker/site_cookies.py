"""The cookies that the hosts of one site share, by their Domain attribute.

Each is kept in the state of the site's registered domain. A lease brings only its own host's state,
so that is read separately, and only where there is a sign that the site has several hosts.
"""

import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from webcrawl.core.containers import Recent
from webcrawl.fetch.cookies import MAX_COOKIES, Cookie
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.lookups import Lookups

_KEY = "site cookie "
_SHARES = "shares cookies"  # This marks a host that has met another of its site.
_FRESH = 1.0  # A fleet's worker reads a site's cookies again after this many seconds.
_EXPIRED = 1


@dataclass
class _Site:
    jars: dict[str, dict[str, Cookie]]  # by the jar's name, and then by identity
    read_at: float = -math.inf


class SiteCookies:
    def __init__(self, dispatcher: Dispatcher, lookups: Lookups, *, is_fleet: bool) -> None:
        self._dispatcher = dispatcher
        self._lookups = lookups
        self._is_fleet = is_fleet
        self._writes = 0
        self._sites: Recent[str, _Site] = Recent(5000)

    def is_stale(self, page: Leased) -> bool:
        """Return whether the store may hold cookies for a page that this worker does not know."""
        entry, host = page.entry, page.lease.host
        if not (host[-1].isalpha() and "." in host) or entry.subject:
            return False
        is_from_elsewhere = entry.chain or not entry.parent or host_of(entry.parent) != host
        if not (is_from_elsewhere or page.origin.host.read(_SHARES)):
            return False
        site = self._sites.get(registered_domain(host))
        age = time.monotonic() - site.read_at if site else math.inf
        return age == math.inf or (self._is_fleet and (age > _FRESH or bool(entry.chain)))

    async def read(self, page: Leased) -> None:
        name, asked_at = registered_domain(page.lease.host), time.monotonic()
        writes = self._writes
        state = await self._lookups.host_state(name)
        site, stored = (
            self._site(name),
            {k: v for k, v in state.items() if v and k.startswith(_KEY)},
        )
        for jar, *fields in map(json.loads, stored.values()):
            known, cookie = site.jars.setdefault(jar, {}), Cookie(*fields)
            if self._writes == writes or cookie.identity not in known:  # Ours may be newer.
                known[cookie.identity] = cookie
        site.read_at = asked_at
        if stored:
            page.origin.host.write(_SHARES, True)

    def merged(self, host: str, jar: str, own: list[Cookie]) -> list[Cookie]:
        """Return a host's own cookies in a jar, and in the place of any the site's newer one."""
        site = self._sites.get(registered_domain(host)) if self._sites else None
        if not (site and (shared := site.jars.get(jar))):
            return own
        return list(({one.identity: one for one in own} | shared).values())

    def note(self, page: Leased, jar: str, before: list[Cookie], after: list[Cookie]) -> None:
        """Share what a response has changed. A deleted cookie stays, as one that has expired."""
        kept = {one.identity for one in after}
        deleted = [one._replace(expires=_EXPIRED) for one in before if one.identity not in kept]
        changed = [one for one in (*after, *deleted) if one.is_shared and one not in before]
        if changed:
            self._write(registered_domain(page.lease.host), jar, changed)
            for host in {host_of(url) for url in (page.entry.parent, *page.entry.chain) if url}:
                if host != page.lease.host:
                    self._dispatcher.host(host).write(_SHARES, True)

    def _write(self, name: str, jar: str, cookies: Iterable[Cookie]) -> None:
        known, self._writes = self._site(name).jars.setdefault(jar, {}), self._writes + 1
        for cookie in cookies:
            known.pop(cookie.identity, None)
            known[cookie.identity] = cookie
            self._dispatcher.set_host_state(name, _key(jar, cookie), json.dumps([jar, *cookie]))
        while len(known) > MAX_COOKIES:
            self._dispatcher.set_host_state(name, _key(jar, known.pop(next(iter(known)))), "")

    def _site(self, name: str) -> _Site:
        self._sites[name] = site = self._sites.get(name) or _Site({})
        return site


def _key(jar: str, cookie: Cookie) -> str:
    return f"{_KEY}{jar} {cookie.identity}"
