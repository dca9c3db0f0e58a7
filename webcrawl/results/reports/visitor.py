"""A few requests outside a crawl, under its job's rules: robots.txt, the delay and the guard."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from webcrawl.documents.read import MAX_TEXT_SIZE
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.coding import ACCEPT_ENCODING, unpack
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.dialing import Dialer, proxy_from_environment
from webcrawl.fetch.dns import Resolver
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, NotNowError
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.politeness import robots
from webcrawl.policy.politeness.pacing import pace, retry_after
from webcrawl.repository.job import Manifest
from webcrawl.urls.resolve import host_of, origin_of, try_resolve

_LIMITS = Limits(MAX_TEXT_SIZE, 60)


class NotAskedError(Exception):
    """The message says why."""


class Visitor:
    """It sends no cookies and no credentials."""

    def __init__(self, manifest: Manifest, given: Mapping[str, Any]) -> None:
        settings = manifest.in_force | manifest.settings | dict(given)
        tuning = self._tuning = Tuning.from_settings(settings)
        self._hosts = HostOptions(Options(**parse_options(manifest.options)), tuning.hosts)
        self._agent = settings.get("USER_AGENT") or tuning.user_agent
        guard = Guard(map(host_of, manifest.named_urls), tuning.allow_networks)
        verify = bool(manifest.settings.get("DOWNLOAD_VERIFY_CERTIFICATES", True))
        dialer = Dialer(verify=verify, authorities=tuning.ca_file)
        self._client = Client(guard, dialer, Resolver(), most_idle=0)
        self._rules: dict[str, asyncio.Task[robots.Rules]] = {}
        self._crawl_delays: dict[str, float] = defaultdict(float)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waits: dict[str, tuple[float, float]] = {}  # since when, and for how long

    async def get(self, url: str, agent: str | None = None) -> Exchange:
        """Raises NotAskedError or FetchError. Redirects are not followed."""
        if (origin := origin_of(url)) not in self._rules:
            self._rules[origin] = asyncio.create_task(self._read_robots(origin))
        if not (await self._rules[origin]).allow(url):
            raise NotAskedError("robots.txt forbids it")
        return await self._fetch(url, agent or self._agent)

    def close(self) -> None:
        self._client.close()

    async def _read_robots(self, origin: str) -> robots.Rules:
        url, host = f"{origin}/robots.txt", host_of(origin + "/")
        for _ in range(0 if self._hosts.is_own(host) else robots.MAX_REDIRECTS + 1):
            head = (exchange := await self._fetch(url, self._agent)).head
            if head.status >= 500 or head.status == 429 or exchange.ended_early:
                raise NotAskedError(f"{url} could not be read")
            if head.status < 300:
                content = unpack(exchange.body, head.tokens("content-encoding"), MAX_TEXT_SIZE)[0]
                rules = robots.parse_robots(content).rules
                self._crawl_delays[host] = max(self._crawl_delays[host], rules.delay)
                return rules
            if not (target := head.location and try_resolve(head.location, url)):
                break
            url = target
        return robots.Rules()

    async def _fetch(self, url: str, agent: str) -> Exchange:
        host = host_of(url)
        delay = self._hosts[host].delay
        fields = [(b"User-Agent", agent.encode()), (b"Accept-Encoding", ACCEPT_ENCODING.encode())]
        async with self._turns[host]:
            since, wait = self._waits.get(host, (float("-inf"), 0.0))
            if (wait := max(wait, self._crawl_delays[host])) > max(self._tuning.max_wait, delay):
                raise NotAskedError("its host asks for a longer wait than WEBCRAWL_MAX_WAIT")
            await asyncio.sleep(max(since + wait - time.monotonic(), 0))
            started, asked = time.monotonic(), 0.0
            try:
                exchange = await self._client.fetch(
                    Fetch(url, _LIMITS, fields, proxy=proxy_from_environment(url))
                )
                head = exchange.head
                asked = retry_after(head.get("retry-after"), head.get("date"), time.time())
                return exchange
            except NotNowError as error:
                raise NotAskedError(str(error)) from None
            finally:
                now = time.monotonic()
                self._waits[host] = now, max(pace(delay, now - started, 0), asked)
