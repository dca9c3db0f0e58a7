"""Between Scrapy's requests and the frontier's entries.

A request carries one object of ours in its meta: an Entry on its way to the frontier, and a
Ticket on its way from there.
"""

from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.frontier.entry import Entry
from webcrawl.outcomes import Role
from webcrawl.worker.ticket import Ticket

_KEY = "webcrawl"


def request_for(entry: Entry) -> Request:
    """A request to queue. Its URL is sent as it was linked, without Scrapy's escaping."""
    return Request(entry.url, meta={_KEY: entry, "verbatim_url": True})


def leased_request(ticket: Ticket) -> Request:
    """A request to download."""
    entry = ticket.entry
    callback = _ignore if entry.role is Role.ROBOTS else None
    url, method = (ticket.probe, "HEAD") if ticket.probe else (entry.url, "GET")
    return Request(url, callback, method, meta={_KEY: ticket, "verbatim_url": True})


def entry_of(request: Request) -> Entry:
    carried = request.meta.get(_KEY)
    return carried if isinstance(carried, Entry) else Entry.of(request.url)


def ticket_of(message: Request | Response) -> Ticket | None:
    carried = message.meta.get(_KEY)
    return carried if isinstance(carried, Ticket) else None


def _ignore(response: Response, **kwargs: Any) -> None:
    """robots.txt is the business of the middlewares alone."""
