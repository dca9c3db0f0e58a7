"""The check for cloaking, which asks for a few pages again, as webcrawl and as a browser.

It needs raw responses under two user agents, and must record nothing, so it is not a crawl. It
uses a crawl's client, address guard, robots policy, pacing and blocks, but no cookie or login.
"""

import asyncio
import json
import math
import random
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.core.terminal import counted
from webcrawl.documents.read import MAX_TEXT_SIZE, read
from webcrawl.documents.words import words
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.coding import ACCEPT_ENCODING, unpack
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError, NotNowError
from webcrawl.fetch.proxies import Environment
from webcrawl.fetch.tls import Tls
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.politeness.pacing import asks_too_much, pace, retry_after
from webcrawl.policy.politeness.robots import MAX_REDIRECTS, Rules, robots_in
from webcrawl.policy.spam.signs import quoted
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.query import Query
from webcrawl.urls.redirects import redirect_target
from webcrawl.urls.resolve import host_of, origin_of

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

_ALIKE = 0.6  # Two answers are alike if they have this share of their words in common.
_LIMITS = Limits(MAX_TEXT_SIZE, 60)
_STORED_HTML = """
    SELECT urls.url FROM urls JOIN visits ON visits.id = visit
    WHERE urls.outcome = 'stored' AND urls.role = 'page' AND content_type LIKE '%html%'
"""


class _SkippedError(Exception):
    """A page cannot be checked, for the reason in the message."""


def earlier_checks(job: Job) -> dict[str, str]:
    """Return the evidence for each page that has been checked. It is empty for an honest page."""
    try:
        return dict(json.loads(job.cloaking_path.read_text())) if job.cloaking_path.exists() else {}
    except (ValueError, TypeError) as error:
        raise UserError(f"{job.cloaking_path} cannot be read: {error}. Delete it.") from None


def check_sample(query: Query, suspects: list[str], size: int) -> dict[str, str]:
    """Check `size` pages, keep the results in the job, and return the evidence for each page."""
    job = query.job
    if job.is_running():
        raise UserError(f"The job {job.path} is running, and its hosts would be asked too often.")
    check = _Check(query, _sample(query.catalogue, suspects, size))
    asyncio.run(check.run())
    write_whole(job.cloaking_path, json.dumps(earlier_checks(job) | check.evidence, indent=0))
    query.say(f"Checked {counted(len(check.evidence), 'page')} for cloaking.")
    for url, why in check.skipped.items():
        query.say(f"warning: {url} was not checked: {why}.")
    return check.evidence


def _sample(catalogue: Catalogue, suspects: list[str], size: int) -> list[str]:
    """Choose pages from each host in turn: first its suspects, and then any at random."""
    urls = [url for (url,) in catalogue.tuples(_STORED_HTML)]
    random.Random(0).shuffle(urls)
    by_host = defaultdict(list)
    for url in dict.fromkeys([*suspects, *urls]):
        by_host[host_of(url)].append(url)
    turns = zip_longest(*by_host.values())
    return list(islice(filter(None, chain.from_iterable(turns)), size))


class _View(NamedTuple):
    """What one request for a page was shown."""

    location: str | None
    text: str

    def similarity(self, other: "_View") -> float:
        ours, theirs = set(words(self.text)), set(words(other.text))
        if self.location != other.location:
            return 0.0
        return len(ours & theirs) / len(ours | theirs) if ours != theirs else 1.0

    def __str__(self) -> str:
        return f"a redirect to {self.location}" if self.location else quoted(self.text)


@dataclass
class _Host:
    """What the pacing policy needs to know of a host. The lock allows one request at a time."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    answered_at: float = -math.inf
    response_time: float = 0.0
    crawl_delay: float = 0.0
    retry_after: float = 0.0


class _Check:
    def __init__(self, query: Query, urls: list[str]) -> None:
        manifest = query.job.manifest()
        settings = manifest.in_force | manifest.settings | dict(query.settings)
        tuning = Tuning.from_settings(settings)
        self._urls, self._progress, self._max_wait = urls, query.meter, tuning.max_wait
        self._agent = settings.get("USER_AGENT") or tuning.user_agent
        self._options = HostOptions(Options(**parse_options(manifest.options)), tuning.hosts)
        guard = Guard(map(host_of, manifest.named_urls), tuning.allow_networks)
        verify = bool(manifest.settings.get("DOWNLOAD_VERIFY_CERTIFICATES", True))
        tls = Tls(verify=verify, authorities=tuning.ca_file)
        self._client = Client(guard, tls, most_idle=0)
        self._controls = query.status().controls
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self.evidence: dict[str, str] = {}
        self.skipped: dict[str, str] = {}

    async def run(self) -> None:
        origins = set(map(origin_of, self._urls))
        rules = {origin: asyncio.create_task(self._rules(origin)) for origin in origins}
        with closing(self._client):
            await asyncio.gather(*(self._check(url, rules[origin_of(url)]) for url in self._urls))

    async def _check(self, url: str, rules: asyncio.Task[Rules]) -> None:
        try:
            if not (await rules).allow(url):
                raise _SkippedError("robots.txt forbids it")
            self.evidence[url] = await self._compare(url)
        except (_SkippedError, FetchError, NotNowError) as error:
            self.skipped[url] = str(error)
        done = len(self.evidence) + len(self.skipped)
        self._progress("checking for cloaking", done, len(self._urls))

    async def _compare(self, url: str) -> str:
        """Return the evidence of cloaking. A third request rules out a page that always changes."""
        ours, theirs = await self._view(url, self._agent), await self._view(url, BROWSER)
        if (share := ours.similarity(theirs)) >= _ALIKE:
            return ""
        if ours.similarity(await self._view(url, self._agent)) < (1 + _ALIKE) / 2:
            return ""
        return f"a browser gets {theirs}, and a crawler {ours}: {share:.0%} of their words agree"

    async def _view(self, url: str, agent: str) -> _View:
        head = (exchange := await self._fetch(url, agent)).head
        if head.status >= 400:  # Refusing one user agent is not cloaking.
            raise _SkippedError(f"it answered {head.status}")
        content = unpack(exchange.body, head.tokens("content-encoding"), MAX_TEXT_SIZE)[0]
        document = read(url, head, content)
        return _View(head.location, f"{document.title} {document.text}")

    async def _rules(self, origin: str) -> Rules:
        name = host_of(url := f"{origin}/robots.txt")
        if self._options.is_own(name):
            return Rules()
        for _ in range(MAX_REDIRECTS + 1):
            exchange = await self._fetch(url, self._agent)
            if not (url := redirect_target(exchange.head.location, url) or ""):
                break
        if (file := robots_in(exchange)) is None:
            raise _SkippedError(f"{exchange.url} could not be read")
        self._hosts[name].crawl_delay = max(self._hosts[name].crawl_delay, file.rules.delay)
        return file.rules

    async def _fetch(self, url: str, agent: str) -> Exchange:
        if block := self._controls.block_on(url):
            raise _SkippedError(f"{block} is blocked")
        host = self._hosts[name := host_of(url)]
        delay = max(self._options[name].delay, self._controls.delay_at(name) or 0)
        fields = [(b"User-Agent", agent.encode()), (b"Accept-Encoding", ACCEPT_ENCODING.encode())]
        fetch = Fetch(url, _LIMITS, fields, proxy=Environment().proxy_for(url))
        async with host.lock:
            if asks_too_much(host.crawl_delay, host.retry_after, delay, self._max_wait):
                raise _SkippedError("its host asks for a longer wait than WEBCRAWL_MAX_WAIT")
            wait = max(pace(delay, host.response_time, host.crawl_delay), host.retry_after)
            await asyncio.sleep(max(host.answered_at + wait - time.monotonic(), 0))
            started, host.retry_after = time.monotonic(), 0.0
            try:
                head = (exchange := await self._client.fetch(fetch)).head
            finally:
                host.answered_at = time.monotonic()
                host.response_time = host.answered_at - started
            host.retry_after = retry_after(head.get("retry-after"), head.get("date"), time.time())
            return exchange
