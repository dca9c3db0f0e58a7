"""Finding the fetch that a `Page` item in the pipelines has come from."""

from collections.abc import MutableMapping
from typing import Any
from weakref import WeakValueDictionary

from itemadapter import ItemAdapter, is_item

from webcrawl.repository.page import Page, page_of
from webcrawl.worker.flow.context import FetchContext
from webcrawl.worker.flow.stages import Parsed


def values_of(item: Any) -> MutableMapping[str, Any]:
    """Return an item's fields. A `Page` needs no adapter, and is much faster without one."""
    if isinstance(item, Page):
        return vars(item)
    return ItemAdapter(item) if is_item(item) else {}


class PagesInFlight:
    """A pipeline may return a copy of a `Page`, even as a dict. Its URL and time identify it."""

    def __init__(self) -> None:
        self._contexts: WeakValueDictionary[tuple[str, str], FetchContext] = WeakValueDictionary()

    def make(self, context: FetchContext, fields: dict[str, Any] | None) -> Page:
        item = page_of(context.page.visit(), fields)
        self._contexts.pop(key := (item.url, item.fetched_at), None)
        self._contexts[key] = context
        return item

    def undecided(self, item: Any) -> FetchContext | None:
        """Return the context of an item, if it is a page that nothing has decided about yet."""
        if "outcome" not in (values := values_of(item)):
            return None
        url, time = str(values.get("url")), str(values.get("fetched_at"))
        context = self._contexts.get((url, time)) or self._after_edit(url, time)
        return context if context and not context.record else None

    async def until_decided(self, original: str) -> None:
        """Wait while the page at a URL, which was found to be an original, is in the pipelines."""
        for (url, _), context in list(self._contexts.items()):
            verdict = url == original and isinstance(context.page, Parsed) and context.page.verdict
            if verdict and (verdict.match is None or verdict.match.displaced):
                await context.until_decided()

    def _after_edit(self, url: str, time: str) -> FetchContext | None:
        """Find a page whose URL or time was edited. Every copy shares the other string with it."""
        for key, context in self._contexts.items():
            if (key[0] is url or key[1] is time) and not context.record:
                return context
        return None
