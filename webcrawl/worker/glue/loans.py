"""Leases for requests that bypass the scheduler, such as a media pipeline's.

Such a request borrows a turn as a subresource fetch does. The lease is then attached to the request
itself, which goes on through the middlewares as if the scheduler had made it.
"""

import asyncio
import secrets
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from scrapy import Request

from webcrawl.core.outcomes import Role
from webcrawl.policy.entry import LOAN, Entry
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.glue.requests import attach
from webcrawl.worker.subresources import Answer, Subresources


@dataclass
class _Loan:
    answer: asyncio.Task[Answer]
    leases: asyncio.Queue[FetchContext] = field(default_factory=asyncio.Queue)


class Loans:
    def __init__(self, subresources: Subresources) -> None:
        self._subresources = subresources
        self._by_request: WeakKeyDictionary[Request, _Loan] = WeakKeyDictionary()
        self._by_salt: dict[str, _Loan] = {}

    async def borrow(self, request: Request, url: str) -> Answer | None:
        """Attach a lease to a request and return None, or return the answer if it has had its last.

        A request that a middleware has put back comes here again.
        """
        loan = self._by_request.get(request) or self._open(request, url)
        lease = asyncio.create_task(loan.leases.get())
        await asyncio.wait([lease, loan.answer], return_when=asyncio.FIRST_COMPLETED)
        if lease.done():
            attach(request, lease.result())
            return None
        lease.cancel()
        del self._by_request[request]
        return loan.answer.result()

    def end(self, request: Request) -> None:
        """Forget a request that has got its response, so that it can be made again."""
        self._by_request.pop(request, None)

    def claim(self, context: FetchContext) -> bool:
        """Hand a lease to the request that waits for it, and return whether there is one."""
        loan = None if context.page.probe else self._by_salt.get(context.page.entry.salt)
        if loan:
            loan.leases.put_nowait(context)
        return loan is not None

    def _open(self, request: Request, url: str) -> _Loan:
        # The entry holds only what gives it its key, and what its robots.txt needs.
        record: dict[str, object] = (
            {"meta": {"proxy": p}} if (p := request.meta.get("proxy")) else {}
        )
        if request.method != "GET" or request.body:
            record |= {"method": request.method, "body": request.body.decode("latin-1")}
        salt = LOAN + secrets.token_hex(8)
        entry = Entry.of(url, depth=1, role=Role.ASSET, salt=salt, request=record or None)
        loan = _Loan(asyncio.create_task(self._subresources.lend(entry)))
        loan.answer.add_done_callback(lambda _: self._by_salt.pop(salt))
        self._by_request[request] = self._by_salt[salt] = loan
        return loan
