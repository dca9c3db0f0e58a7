"""How long a host is left alone after a response."""

import re

from webcrawl.core.times import DAY, parse_time
from webcrawl.fetch.messages import Head

_RESPONSE_TIME_FACTOR = 5
MAX_RESPONSE_TIME_WAIT = 30.0
_MAX_BACK_OFF = 60.0
_LONGEST_WAIT_FOR_OTHERS = 120.0
LONGEST_WAIT = 365 * DAY  # This keeps absurd waits within what both stores can count.


def pace(delay: float, response_time: float, crawl_delay: float) -> float:
    """Return the ordinary wait. With a `delay` of 0, only robots.txt's Crawl-delay applies."""
    ours = max(delay, min(_RESPONSE_TIME_FACTOR * response_time, MAX_RESPONSE_TIME_WAIT))
    return min(max(ours if delay else 0.0, crawl_delay), LONGEST_WAIT)


def asks_too_much(crawl_delay: float, retry_after: float, delay: float, max_wait: float) -> bool:
    """Return whether a host asks for so long a wait that it should be set aside.

    A wait up to the user's own delay is never too long.
    """
    return max(crawl_delay, retry_after) > max(max_wait, delay)


def back_off(failures: int, first: float) -> float:
    """Return the wait that failures add, which starts at `first` and doubles with each."""
    return min(first * 2.0 ** min(failures - 1, 30), _MAX_BACK_OFF) if failures else 0.0


def retry_after(value: str | None, date: str | None, now: float) -> float:
    """Return the seconds that Retry-After asks for (RFC 9110, 10.2.3).

    A date is measured from the response's own Date, since the server's clock may be wrong.
    """
    if not value:
        return 0.0
    if seconds := re.match(r"\s*([0-9]+(\.[0-9]+)?)\s*(,|$)", value):
        return min(float(seconds[1]), LONGEST_WAIT)
    if (until := parse_time(value)) is None:
        return 0.0
    return min(max(until - (parse_time(date or "") or now), 0.0), LONGEST_WAIT)


def wait_asked_by(head: Head, now: float) -> float:
    """Return the wait that a response asks for. Retry-After means nothing on a plain answer."""
    is_plain = head.status < 300 or head.status in (304, 404, 410)
    return 0.0 if is_plain else retry_after(head.get("retry-after"), head.get("date"), now)


def wait_for_address(head: Head, max_wait: float, now: float) -> float:
    """Return how long a response asks the other hosts at its address to wait.

    The wait has a ceiling, because the address may be a CDN's, and the answer one site's alone.
    """
    if head.status not in (429, 503):
        return 0.0
    return min(wait_asked_by(head, now), max_wait, _LONGEST_WAIT_FOR_OTHERS)
