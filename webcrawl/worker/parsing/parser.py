"""From a response to its document, by the pools of reader processes."""

import os
from collections import Counter
from collections.abc import Callable

from webcrawl.core.outcomes import Role
from webcrawl.documents import media
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.read import AS_RENDERED
from webcrawl.fetch.messages import Head
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.policy.topics.topic import Topic
from webcrawl.repository.boilerplate import Boilerplate
from webcrawl.worker.parsing.messages import Reading, Task
from webcrawl.worker.parsing.pool import Readers
from webcrawl.worker.plan import Plan

_MAX_DEFAULT_READERS = 4  # One reactor cannot feed more.


class Parser:
    """Slow documents have a pool of their own, so that pages never wait behind them."""

    def __init__(
        self, plan: Plan, boilerplate: Boilerplate, topic: Callable[[], Topic | None]
    ) -> None:
        self._plan = plan
        self._boilerplate = boilerplate
        self._topic = topic  # It changes as the topic's examples are fetched.
        cores = max((os.cpu_count() or 1) // plan.options.workers, 1)
        processes = plan.tuning.readers or min(cores, _MAX_DEFAULT_READERS)
        self._quick, self._slow = Readers(processes), Readers(processes)
        self._unread: Counter[str] = Counter()

    def unread_at(self, host: str) -> int:
        """Return how many of a host's responses wait to be read, apart from slow documents."""
        return self._unread[host]

    def start(self) -> None:
        self._quick.start()

    def close(self, error: Exception) -> None:
        """Fail the parsing that is under way, and any that comes later, with `error`."""
        self._quick.close(error)
        self._slow.close(error)

    async def parse(self, entry: Entry, head: Head, body: bytes) -> Reading:
        plan, tuning, history = self._plan, self._plan.tuning, entry.own_history
        options = plan.hosts[entry.host]
        repeats = self._boilerplate.get(entry.host, frozenset())
        task = Task(
            *(entry.url, head, body, entry.key, entry.may_be_sitemap),
            *(Similarity.of(tuning), plan.size_limit, tuning.read_timeout),
            topic=self._topic(),
            relevance_threshold=tuning.relevance_threshold,
            is_example=bool(entry.example),
            looks_for_spam=tuning.demote_spam,
            digest=history.digest if history else None,
            outline=history.outline if history else "",
            wants_assets=plan.options.assets,
            loader=entry.loader,
            looks_at_scripts=options.render == "auto" and head is not AS_RENDERED,
            keeps_routes=options.keeps_routes,
            converters=tuning.converters,
            selectors=Selectors(options.content, options.drop, repeats),
            schemes=plan.manifest.schemes,
        )
        label = head.media_type
        is_slow = media.may_be_slow(label, body) or label in tuning.converters
        if is_slow or (media.is_xml(label) and entry.role is Role.PAGE):
            return await self._slow.read(task)
        self._unread[entry.host] += 1
        try:
            return await self._quick.read(task)
        finally:
            self._unread[entry.host] -= 1
            if not self._unread[entry.host]:
                del self._unread[entry.host]
