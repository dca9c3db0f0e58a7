"""Seeds for a topic, from the JSON API of a SearXNG instance."""

import http.client
import itertools
import json
import logging
import time
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode

from webcrawl.core.errors import UserError
from webcrawl.fetch.dialing import Dialer
from webcrawl.urls.resolve import try_resolve

logger = logging.getLogger(__name__)

_TIMEOUT = 30
_MOST_BYTES = 16 * 1024**2
_ADVICE = {
    401: "It needs a login, which goes in WEBCRAWL_CREDENTIALS.",
    403: "That means that its JSON API is switched off: add `json` to `search.formats` in its "
    "settings.yml and restart it, or name another instance.",
    429: "Its limiter turns programs away: add this machine to `pass_ip` in its limiter.toml, or "
    "name another instance.",
}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        """A login must go nowhere else."""


class SearchEngine:
    def __init__(self, url: str, headers: Mapping[str, str], authorities: str | None) -> None:
        self._url = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        self._headers = dict(headers)
        https = urllib.request.HTTPSHandler(context=Dialer(authorities=authorities).tls)
        self._opener = urllib.request.build_opener(https, _NoRedirects)

    def results(self, query: str, count: int, delay: float) -> list[str]:
        """Page after page, until there are enough or a page brings nothing new."""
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
            hrefs = (str(one.get("url")) for one in answer["results"] if isinstance(one, dict))
            urls |= dict.fromkeys(filter(None, map(try_resolve, hrefs)))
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
        found = (one for one in self._page(query, 1)["results"] if isinstance(one, dict))
        return [
            {
                "url": url,
                "title": str(one.get("title") or ""),
                "snippet": str(one.get("content") or ""),
            }
            for one in found
            if (url := try_resolve(str(one.get("url"))))
        ]

    def _page(self, query: str, number: int) -> dict[str, Any]:
        arguments = urlencode({"q": query, "format": "json", "pageno": number})
        request = urllib.request.Request(f"{self._url}?{arguments}", headers=self._headers)
        check = "Check WEBCRAWL_SEARXNG_URL."
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                answer = json.loads(response.read(_MOST_BYTES))
            if isinstance(answer, dict) and isinstance(answer.get("results"), list):
                return answer
        except HTTPError as error:
            moved = error.headers.get("Location")
            advice = f"It has moved to {moved!r}. {check}" if moved else _ADVICE.get(error.code)
            raise UserError(
                f"SearXNG at {self._url} answered {error.code}. {advice or check}"
            ) from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise UserError(f"SearXNG cannot be reached at {self._url}: {cause}. {check}") from None
        except (ValueError, RecursionError):
            pass
        raise UserError(f"{self._url} did not answer with SearXNG's JSON. {check}")
