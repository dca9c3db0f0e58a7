"""Taking a request that a user's spider or middleware has made into the frontier."""

import logging
import secrets
from collections import Counter
from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import RequestFingerprinter

from webcrawl.addon import Component
from webcrawl.core.errors import UserError
from webcrawl.core.saving import UnsavableError
from webcrawl.policy.entry import Entry
from webcrawl.urls.resolve import try_resolve
from webcrawl.worker.glue.requests import START, carried_by, ticket_of
from webcrawl.worker.glue.saved_requests import record_of
from webcrawl.worker.ticket import Ticket

logger = logging.getLogger(__name__)


class OwnRequests(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._start_repeats: Counter[str] = Counter()

    def take(self, request: Request) -> bool:
        """Returns whether it was passed on to the frontier."""
        url, source = try_resolve(request.url), carried_by(request)
        if url is None:
            logger.warning("Dropped %s: only http and https URLs are fetched.", request.url[:200])
            return False
        assert self.crawler.spider is not None
        try:
            record = record_of(request, self.crawler.spider)
        except (UnsavableError, RecursionError) as error:
            self.worker.fail(_cannot_save(url, error))
            return False
        entry = Entry.of(
            url, depth=int(source != START), boost=request.priority, request=record or None
        )
        if (ticket := ticket_of(request)) and ticket.is_open:
            # A middleware wants this very request made again.
            ticket.defer(replace(ticket.entry, request=entry.request, boost=entry.boost), 0)
            return True
        if isinstance(source, Ticket):
            entry = _descendant(entry, source)
        elif source == START:
            self.worker.trust(entry.host)
        entry = replace(entry, salt=self._salt(request, entry, source))
        if admitted := self.worker.admits(entry):
            self.worker.offer(entry)
        return admitted

    def _salt(self, request: Request, entry: Entry, source: object) -> str:
        """An unfiltered request is named by its source, so that a crash cannot double it."""
        if not request.dont_filter:
            fingerprinter = self.crawler.request_fingerprinter
            is_custom = type(fingerprinter) is not RequestFingerprinter
            return fingerprinter.fingerprint(request).hex() if is_custom else ""
        if isinstance(source, Ticket):
            name, repeats = str(source.entry.id), source.repeats
        elif source == START:
            name, repeats = START, self._start_repeats
        else:
            return secrets.token_hex(8)
        repeats[entry.key] += 1
        return f"{name}.{repeats[entry.key]}"


def _descendant(entry: Entry, source: Ticket) -> Entry:
    page = source.entry
    if source.is_open and source.exchange is None:  # a middleware has sent this in its place
        source.skip()
        return replace(entry, depth=page.depth, parent=page.parent, root=page.root)
    return replace(entry, depth=page.depth + 1, parent=page.url, root=page.root)


def _cannot_save(url: str, error: Exception) -> UserError:
    cause = "something in it contains itself" if isinstance(error, RecursionError) else error
    return UserError(
        f"The request for {url} cannot be saved: {cause}. Callbacks must be the spider's methods, "
        "and cb_kwargs and meta may hold plain values, containers, dates, enums and items. The "
        "crawl is paused and nothing is lost: mend the spider, and resume."
    )
