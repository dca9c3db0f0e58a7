"""Between the `Page` items in the pipelines and the fetches that they come from."""

from typing import Any
from weakref import WeakValueDictionary

from webcrawl.repository.page import Page, page_of
from webcrawl.worker.flow.context import FetchContext


class PagesInFlight:
    """A `Page` is plain data, so a pipeline may return a copy. Its URL and time identify it."""

    def __init__(self) -> None:
        self._contexts: WeakValueDictionary[tuple[str, str], FetchContext] = WeakValueDictionary()

    def make(self, context: FetchContext, fields: dict[str, Any] | None) -> Page:
        item = page_of(context.page.visit(), fields)
        self._contexts.pop(key := (item.url, item.fetched_at), None)
        self._contexts[key] = context
        return item

    def undecided(self, item: Any) -> FetchContext | None:
        """Return the context of an item, if it is a page that nothing has decided about yet."""
        if not isinstance(item, Page):
            return None
        context = self._contexts.get((item.url, item.fetched_at)) or self._after_edit(item)
        return context if context and not context.record else None

    def _after_edit(self, item: Page) -> FetchContext | None:
        """Find a page whose URL or time was edited. Every copy shares the other string with it."""
        for (url, fetched_at), context in self._contexts.items():
            if (url is item.url or fetched_at is item.fetched_at) and not context.record:
                return context
        return None
