"""Leases for requests that bypass the scheduler, such as a media pipeline's.

Such a request borrows a turn as a subresource fetch does. The lease is then attached to the request
itself, which goes on through the middlewares as if the scheduler had made it.
"""

import asyncio
import secrets
from dataclasses import dataclass, field
from hashlib import sha256
from weakref import WeakKeyDictionary

from scrapy import Request

from webcrawl.core.outcomes import Role
from webcrawl.policy.entry import LOAN, Entry
from webcrawl.urls.resolve import host_of
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.decisions import Skip
from webcrawl.worker.flow.flow import Flow
from webcrawl.worker.flow.turns import Turns
from webcrawl.worker.glue.component import Component
from webcrawl.worker.glue.requests import attach
from webcrawl.worker.subresources import Answer, Subresources


@dataclass
class _Loan:
    answer: asyncio.Task[Answer]
    leases: asyncio.Queue[FetchContext] = field(default_factory=asyncio.Queue)
    is_cancelled: bool = False


@dataclass(eq=False)
class Loans(Component):
    subresources: Subresources
    flow: Flow
    turns: Turns

    def __post_init__(self) -> None:
        self.is_served = False  # The engine has begun to ask for leases.
        self._by_request: WeakKeyDictionary[Request, _Loan] = WeakKeyDictionary()
        self._by_salt: dict[str, _Loan] = {}

    async def borrow(self, request: Request, url: str) -> Answer | None:
        """Attach a lease to a request and return None, or return the answer after its last lease.

        A request that a middleware has put back comes here again.
        """
        loan = self._by_request.get(request) or self._open(request, url)
        self.turns.flush_host(host_of(url))
        lease = asyncio.create_task(loan.leases.get())
        try:
            await asyncio.wait([lease, loan.answer], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._cancel(loan, lease)
            self.end(request)
            raise
        if lease.done():
            attach(request, lease.result())
            return None
        lease.cancel()
        self.end(request)
        return loan.answer.result()

    def end(self, request: Request) -> None:
        """Forget a request that has got its response, so that it can be made again."""
        self._by_request.pop(request, None)

    def claim(self, context: FetchContext) -> bool:
        """Hand a lease to the request that waits for it, and return whether it is a loan's."""
        loan = None if context.page.probe else self._by_salt.get(context.page.entry.salt)
        if loan and loan.is_cancelled:
            self._skip(context)
        elif loan:
            loan.leases.put_nowait(context)
        return loan is not None

    def _open(self, request: Request, url: str) -> _Loan:
        # The entry holds only what gives it its key, and what its robots.txt needs.
        proxy = request.meta.get("proxy")
        record: dict[str, object] = {"meta": {"proxy": proxy}} if proxy else {}
        if request.method != "GET" or request.body:
            record |= {"method": request.method, "body": sha256(request.body).hexdigest()}
        salt = LOAN + secrets.token_hex(8)
        entry = Entry.of(url, depth=1, role=Role.ASSET, salt=salt, request=record or None)
        loan = _Loan(asyncio.create_task(self.subresources.lend(entry)))
        loan.answer.add_done_callback(lambda _: self._by_salt.pop(salt))
        self._by_request[request] = self._by_salt[salt] = loan
        return loan

    def _cancel(self, loan: _Loan, lease: asyncio.Task[FetchContext]) -> None:
        loan.is_cancelled = True
        if not lease.cancel():
            self._skip(lease.result())
        while not loan.leases.empty():
            self._skip(loan.leases.get_nowait())

    def _skip(self, context: FetchContext) -> None:
        context.decide(Skip())
        self.flow.close(context)
