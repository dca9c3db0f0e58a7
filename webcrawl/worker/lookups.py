"""The questions that middlewares put to the store and the catalogue, away from the reactor."""

from collections.abc import Sequence
from dataclasses import dataclass

from webcrawl.core.outcomes import Outcome
from webcrawl.frontier.contract import Done, State, Store
from webcrawl.frontier.host import Host
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import host_of
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.executor import StoreExecutor


@dataclass(frozen=True)
class Lookups:
    store: Store
    catalogue: Catalogue
    dispatcher: Dispatcher
    executor: StoreExecutor

    async def held_host(self, name: str) -> Host | None:
        """Return a host with its state, if the frontier is leasing nothing from it."""

        def look() -> State | None:
            host = self.store.host(name)
            return self.store.host_state(name) if host and host.hold else None

        if (state := await self.executor.call(look)) is None:
            return None
        host = Host(name, self.dispatcher.set_host_state)
        host.refresh(state)
        return host

    async def host_state(self, name: str) -> State:
        """Return a host's state, with what this worker has written and not yet sent."""
        unsent = self.dispatcher.unsent_state(name)
        return await self.executor.call(self.store.host_state, name) | unsent

    async def known(self, keys: Sequence[str]) -> set[str]:
        """Return those of the keys that the frontier has queued or parked at some time."""
        entries = {key: Done(fingerprint(key), host_of(key)) for key in keys}
        if not entries:
            return set()
        unknown = await self.executor.call(self.store.unknown, list(entries.values()))
        return {key for key, entry in entries.items() if entry.id not in unknown}

    async def listed_in(self, key: str) -> list[str]:
        """Return the URLs of the sitemaps and feeds that list a URL."""
        return [row["sitemap"] for row in await self.executor.call(self.catalogue.listings, key)]

    async def stored_version(self, key: str) -> Row | None:
        """Return the visit that gives a URL its state, if this worker made it."""

        def look() -> Row | None:
            state = self.catalogue.state(key)
            return self.catalogue.visit(state["visit"]) if state and state["visit"] else None

        return await self.executor.call(look)

    async def outcome_of(self, key: str) -> str | None:
        """Return what became of a URL, by this worker's catalogue and all workers' originals."""

        def look() -> str | None:
            if self.store.index.find([fingerprint(key)]):
                return Outcome.STORED
            state = self.catalogue.state(key)
            return state["outcome"] if state else None

        return await self.executor.call(look)
