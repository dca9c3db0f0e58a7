"""Taking a request that a user's spider or middleware has made into the frontier."""

import logging
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawl.core.errors import UserError
from webcrawl.core.saving import UnsavableError
from webcrawl.policy.entry import Entry
from webcrawl.urls.resolve import try_resolve
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.decisions import Defer, Skip
from webcrawl.worker.flow.links import LinkQueue
from webcrawl.worker.flow.stages import Fetched
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.dupefilters import Sameness
from webcrawl.worker.glue.requests import START, context_of, source_of
from webcrawl.worker.glue.saved_requests import record_of
from webcrawl.worker.startup.differences import warn_of_idle_meta

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class OwnRequests(Component):
    crawler: Crawler
    links: LinkQueue
    trust: Callable[[str], None]
    fail: Callable[[Exception], None]

    def __post_init__(self) -> None:
        # These count the unfiltered requests for each key, by their source.
        self._repeats: WeakKeyDictionary[FetchContext, Counter[str]] = WeakKeyDictionary()
        self._start_repeats: Counter[str] = Counter()
        self._sameness = Sameness.shared(self.crawler)

    def take(self, request: Request) -> bool:
        """Queue the request if it is admitted, and return whether it was."""
        url, source = try_resolve(request.url), source_of(request)
        if url is None:
            logger.warning("Dropped %s: only http and https URLs are fetched.", request.url[:200])
            return False
        warn_of_idle_meta(request.meta)
        assert self.crawler.spider is not None
        try:
            record = record_of(request, self.crawler.spider)
        except (UnsavableError, RecursionError) as error:
            self.fail(_cannot_save(url, error))
            return False
        entry = Entry.of(
            url, depth=int(source != START), boost=request.priority, request=record or None
        )
        if context := context_of(request):  # A middleware wants this very request made again.
            again = replace(context.page.entry, request=entry.request, boost=entry.boost)
            context.decide(Defer(again))
            return True
        if self._sameness.is_dropped(request):
            return False
        if isinstance(source, FetchContext):
            entry = _descendant(entry, source)
        elif source == START:
            self.trust(entry.host)
        return self.links.add(replace(entry, salt=self._salt(request, entry, source)))

    def _salt(self, request: Request, entry: Entry, source: object) -> str:
        """Name an unfiltered request by its source, so that a crash cannot double it."""
        if not (request.dont_filter or self._sameness.leaves_all_to_filter):
            return self._sameness.salt(request, entry.url)
        if isinstance(source, FetchContext):
            name, repeats = str(source.page.entry.id), self._repeats.setdefault(source, Counter())
        elif source == START:
            name, repeats = START, self._start_repeats
        else:
            return secrets.token_hex(8)
        repeats[entry.key] += 1
        return f"{name}.{repeats[entry.key]}"


def _descendant(entry: Entry, source: FetchContext) -> Entry:
    page = source.page.entry
    if not source.record and not isinstance(source.page, Fetched):
        source.decide(Skip())  # A middleware has sent this request in the place of that one.
        return replace(entry, depth=page.depth, parent=page.parent, root=page.root)
    return replace(entry, depth=page.depth + 1, parent=page.url, root=page.root)


def _cannot_save(url: str, error: Exception) -> UserError:
    cause = "something in it contains itself" if isinstance(error, RecursionError) else error
    return UserError(
        f"The request for {url} cannot be saved: {cause}. Callbacks must be the spider's methods, "
        "and cb_kwargs and meta may hold plain values, containers, dates, enums and items. The "
        "crawl is paused and nothing is lost: mend the spider, and resume."
    )
