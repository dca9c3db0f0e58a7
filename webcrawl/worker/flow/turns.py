"""Turns at hosts. Each lease opens one, and the host's next lease waits for it to end."""

import time
from collections.abc import Callable

from webcrawl.core.outcomes import Role
from webcrawl.frontier.contract import Release
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.flow.stages import Fetched, Leased

_MAX_UNREAD = 8


class Turns:
    """Ends each turn once, and usually as soon as the response is in.

    In two cases the frontier hears of the turn's end only after the page is read: if its links may
    overtake what is queued, and if many of the host's pages wait to be read. So what the rules
    learn from a page applies within a few requests, however slow the machine is. The host's wait
    still runs from the response.
    """

    def __init__(
        self, dispatcher: Dispatcher, unread_at: Callable[[str], int], *, links_overtake: bool
    ) -> None:
        self._dispatcher = dispatcher
        self._unread_at = unread_at
        self._links_overtake = links_overtake
        # All of these go by the lease's token.
        self._begun: set[str] = set()
        self._ended: set[str] = set()
        self._held_back: dict[str, tuple[Release, float, int]] = {}

    def begin(self, page: Leased) -> None:
        """Count a request to the page's host as under way."""
        self._begun.add(page.lease.token)
        page.origin.host.in_flight += 1

    def has_begun(self, page: Leased) -> bool:
        return page.lease.token in self._begun

    def end(
        self, page: Leased, wait: float = 0.0, slots: int = 0, pace: float = 0.0, hold: str = ""
    ) -> None:
        """End the turn unless it has ended. The arguments are those of a `Release`."""
        if (token := page.lease.token) in self._ended:
            return
        self._ended.add(token)
        page.origin.host.in_flight -= self.has_begun(page)
        release = Release(token, page.lease.host, wait, slots, pace, hold)
        is_ahead = self._unread_at(page.lease.host) >= _MAX_UNREAD
        if self._links_overtake or is_ahead or page.entry.role is Role.SITEMAP:
            self._held_back[token] = release, time.monotonic(), page.size
        else:
            self._dispatcher.release(release, time.monotonic(), page.size)

    def flush(self, page: Leased) -> None:
        """End the turn, and tell the frontier without waiting for the page's links."""
        is_unpaced = isinstance(page, Fetched) and not self.has_begun(page)
        self.end(page, slots=page.options.host_concurrency if is_unpaced else 0)
        if held_back := self._held_back.pop(page.lease.token, None):
            self._dispatcher.release(*held_back)

    def flush_host(self, host: str) -> None:
        """Tell the frontier of the ended turns at a host, since a page waits for another there."""
        for token in [token for token, (one, *_) in self._held_back.items() if one.host == host]:
            self._dispatcher.release(*self._held_back.pop(token))

    def has_ended(self, page: Leased) -> bool:
        return page.lease.token in self._ended

    def close(self, page: Leased) -> None:
        self.flush(page)
        self._begun.discard(page.lease.token)
        self._ended.discard(page.lease.token)
