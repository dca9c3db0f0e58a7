"""Between Scrapy's requests and the frontier's entries.

A request carries one object of ours in its meta. On its way to the frontier that is its Entry, or
else the Ticket of the page that it came from. On its way from there it is its own Ticket.
"""

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.core.outcomes import Role
from webcrawl.policy.entry import Entry
from webcrawl.worker.glue.saved_requests import META_KEY, restored
from webcrawl.worker.ticket import Ticket

START = "start"  # in the place of a ticket, for a request that `Spider.start` yielded


def request_for(entry: Entry) -> Request:
    """A request to queue. Its URL is sent as it was linked, without Scrapy's escaping."""
    return Request(entry.url, meta={META_KEY: entry, "verbatim_url": True})


def leased_request(ticket: Ticket, spider: Spider) -> Request:
    """A request to download. Raises UnsavableError if the spider has changed too much for it."""
    entry, meta = ticket.entry, {META_KEY: ticket, "verbatim_url": True}
    if entry.role is Role.ROBOTS or ticket.probe:
        meta["allow_offsite"] = True
    if entry.request and not ticket.probe:
        request = restored(entry, spider, meta)
    else:
        request = Request(
            ticket.probe or entry.url, None, "HEAD" if ticket.probe else "GET", meta=meta
        )
    ticket.request_id = id(request)
    return request


def carried_by(request: Request) -> Entry | Ticket | str | None:
    return request.meta.get(META_KEY)


def ticket_of(message: Request | Response) -> Ticket | None:
    """None for a request that has only copied the meta of a leased one."""
    request = getattr(message, "request", message)
    carried = request.meta.get(META_KEY) if request else None
    return carried if isinstance(carried, Ticket) and carried.request_id == id(request) else None
