"""Seeds for a topic, from the JSON API of a SearXNG instance."""

import asyncio
import itertools
import json
import logging
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlencode

from webcrawl.core.errors import UserError
from webcrawl.fetch.client import Client, Fetch
from webcrawl.fetch.connection import Limits
from webcrawl.fetch.guard import Guard
from webcrawl.fetch.messages import Exchange, FetchError
from webcrawl.fetch.proxies import Environment
from webcrawl.fetch.tls import Tls
from webcrawl.urls.resolve import host_of, try_resolve

logger = logging.getLogger(__name__)

_LIMITS = Limits(body_size=16 * 1024**2, seconds=120)
_ADVICE = {
    401: "It needs a login, which goes in WEBCRAWL_CREDENTIALS.",
    403: "That means that its JSON API is switched off: add `json` to `search.formats` in its "
    "settings.yml and restart it, or name another instance.",
    429: "Its limiter turns programs away: add this machine to `pass_ip` in its limiter.toml, or "
    "name another instance.",
}


class SearchEngine:
    def __init__(self, url: str, headers: Mapping[str, str], authorities: str | None) -> None:
        self._url = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        headers = {"Accept-Encoding": "identity", **headers}
        self._fields = [(name.encode(), value.encode()) for name, value in headers.items()]
        self._tls = Tls(authorities=authorities)

    def results(self, query: str, count: int, delay: float) -> list[str]:
        """Return up to `count` URLs, asking for page after page until one brings nothing new."""
        urls: dict[str, None] = {}
        for number in itertools.count(1):
            try:
                answer = self._page(query, number)
            except UserError as error:
                if not urls:
                    raise
                logger.warning("Going on with the first %d results. %s", len(urls), error)
                break
            before = len(urls)
            urls |= dict.fromkeys(result["url"] for result in _results_in(answer))
            if not before < len(urls) < count:
                break
            time.sleep(delay)
        if not urls:
            failures = answer.get("unresponsive_engines")
            silent = failures and json.dumps(failures).translate(str.maketrans("", "", '[]"'))
            raise UserError(
                f"SearXNG at {self._url} found nothing for {query!r}. "
                + (f"These of its engines failed: {silent}." if silent else "Try other words.")
            )
        return list(urls)[:count]

    def first_page(self, query: str) -> list[dict[str, str]]:
        return _results_in(self._page(query, 1))

    def _page(self, query: str, number: int) -> dict[str, Any]:
        url = f"{self._url}?{urlencode({'q': query, 'format': 'json', 'pageno': number})}"
        check = "Check WEBCRAWL_SEARXNG_URL."
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller's thread may have an event loop.
                exchange = thread.submit(asyncio.run, self._get(url)).result()
        except FetchError as error:
            raise UserError(f"SearXNG cannot be reached at {self._url}: {error}. {check}") from None
        if (status := exchange.head.status) >= 300:
            moved = exchange.head.get("location")
            advice = f"It has moved to {moved!r}. {check}" if moved else _ADVICE.get(status, check)
            raise UserError(f"SearXNG at {self._url} answered {status}. {advice}")
        with suppress(ValueError, RecursionError):
            answer = json.loads(exchange.body)
            if isinstance(answer, dict) and isinstance(answer.get("results"), list):
                return answer
        raise UserError(f"{self._url} did not answer with SearXNG's JSON. {check}")

    async def _get(self, url: str) -> Exchange:
        """Fetch `url` without following a redirect, which could take the login elsewhere."""
        fetch = Fetch(url, _LIMITS, self._fields, proxy=Environment().proxy_for(url))
        guard = Guard([host_of(url)], ())  # The user named this host, so it may be private.
        with closing(Client(guard, self._tls, most_idle=0)) as client:
            exchange = await client.fetch(fetch)
        if exchange.cut_by:
            raise FetchError(exchange.cut_by, "its answer was cut short")
        return exchange


def _results_in(answer: dict[str, Any]) -> list[dict[str, str]]:
    return [
        {"url": url, "title": str(one.get("title") or ""), "snippet": str(one.get("content") or "")}
        for one in answer["results"]
        if isinstance(one, dict) and (url := try_resolve(str(one.get("url"))))
    ]
