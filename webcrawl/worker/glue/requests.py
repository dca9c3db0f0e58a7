"""Turning the frontier's entries into Scrapy's requests, and back.

A request carries one object of ours in its meta. On its way to the frontier, that is the links that
it stands for, or else its source: the context of the page that yielded it, or START. On its way
from the frontier, it is its own context.
"""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.core.outcomes import Role
from webcrawl.fetch.client import is_idempotent
from webcrawl.policy.entry import Entry
from webcrawl.urls.routes import resolve_with_route
from webcrawl.urls.session_ids import key_alone
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.stages import Leased
from webcrawl.worker.glue.saved_requests import META_KEY, restored

START = "start"  # This is the source of a request that `Spider.start` yielded.
UNLEASED = "webcrawl_unleased"  # A request with this in its meta is made within another's turn.

_leased: WeakKeyDictionary[Request, FetchContext] = WeakKeyDictionary()


def request_for(links: Sequence[Entry]) -> Request:
    """Return one request that queues all the links. Scrapy does not escape its URL."""
    return Request(links[0].url, meta={META_KEY: tuple(links), "verbatim_url": True})


def links_in(request: Request) -> Sequence[Entry]:
    """Return the links that a request stands for. A spider's own request has none."""
    links = request.meta.get(META_KEY)
    if not isinstance(links, tuple) or request.callback or request.cb_kwargs:
        return ()
    if request.url == links[0].url:
        return links
    url = resolve_with_route(request.url)  # A middleware has rewritten it.
    return [replace(links[0], url=url, key=key_alone(url))] if url else ()


def source_of(request: Request) -> FetchContext | str | None:
    source = request.meta.get(META_KEY)
    return None if isinstance(source, tuple) else source


def leased_request(context: FetchContext, spider: Spider) -> Request:
    """Return a request to download. Raise UnsavableError if the spider has changed too much."""
    entry, probe = context.page.entry, context.page.probe
    meta = {META_KEY: context, "verbatim_url": True}
    if entry.role is Role.ROBOTS or probe:
        meta["allow_offsite"] = True
    if entry.request and not probe:
        request = restored(entry, spider, meta)
    else:
        method = "HEAD" if probe and not context.page.is_control else "GET"
        request = Request(probe or entry.url, None, method, meta=meta)
    if entry.attempts:
        request.meta["retry_times"] = entry.attempts
    attach(request, context)
    return request


def attach(request: Request, context: FetchContext) -> None:
    _leased[request] = context


def may_repeat(request: Request, page: Leased | None) -> bool:
    """Return whether a request may be sent again when it is not known to have had no effect."""
    if is_idempotent(request.method):
        return True
    if (retries := request.meta.get("max_retry_times")) == 0 or request.meta.get("dont_retry"):
        return False
    # A script's POST is sent only if it reads.
    is_of_script = page is not None and page.entry.role is Role.ASSET and not page.entry.is_loan
    return is_of_script or bool(retries) or b"Idempotency-Key" in request.headers


def context_of(message: Request | Response) -> FetchContext | None:
    """Return the context of a leased request, but not for one that has only copied its meta."""
    request = message.request if isinstance(message, Response) else message
    return _leased.get(request) if request else None


def detach(request: Request) -> FetchContext | None:
    """Return the context of a leased request, which from now on has none."""
    return _leased.pop(request, None)
