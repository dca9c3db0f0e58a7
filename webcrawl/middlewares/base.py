"""What webcrawl's downloader middlewares have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from webcrawl.core.outcomes import Reason
from webcrawl.worker.glue.requests import ticket_of
from webcrawl.worker.glue.responses import exchange_for
from webcrawl.worker.ticket import Ticket

T = TypeVar("T")


def leased(method: Callable[..., T]) -> Callable[..., T | Any]:
    """Hand a `process_*` method the request's ticket, and pass by a request that has none.

    Returning the request itself from such a method ends its way through Scrapy, without a word
    to the spider. That is what follows putting back or deferring its lease.
    """

    @wraps(method)
    def process(self: Any, request: Request, **more: Any) -> T | Any:
        ticket = ticket_of(request)
        if ticket is None:
            return more.get("response")
        if ticket.exchange is None and "response" in more:
            ticket.exchange = exchange_for(request, more["response"])
        return method(self, ticket, request, **more)

    del process.__wrapped__  # Scrapy inspects the signature
    return process


def refusal(ticket: Ticket, reason: Reason, detail: str | None = None) -> IgnoreRequest:
    """Refuse a URL whose turn has come. Raising the result tells its errback."""
    ticket.refuse(reason, detail)
    return IgnoreRequest(f"{reason}: {reason.meaning}")
