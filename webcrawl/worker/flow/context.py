"""The one object of ours that a leased request carries through Scrapy."""

import asyncio
from collections.abc import Callable

from webcrawl.worker.flow.decisions import Decision
from webcrawl.worker.flow.records import Record
from webcrawl.worker.flow.stages import Leased


class FetchContext:
    """Holds the latest stage of a page, and its record once a component has decided."""

    def __init__(self, page: Leased, carry_out: Callable[[Leased, Decision], Record]) -> None:
        self._page = page
        self._record: Record | None = None
        self._carry_out = carry_out
        self._decided = asyncio.Event()

    @property
    def page(self) -> Leased:
        return self._page

    @property
    def record(self) -> Record | None:
        return self._record

    def advance(self, page: Leased) -> None:
        self._page = page

    def decide(self, decision: Decision) -> Record:
        """Carry out the decision, unless one was made before. Return the record that stands."""
        if self._record is None:
            self._record = self._carry_out(self._page, decision)
            self._decided.set()
        return self._record

    def abandon(self) -> None:
        """Let those who wait for a decision go on, though a failure may have prevented it."""
        self._decided.set()

    async def until_decided(self) -> None:
        await self._decided.wait()
