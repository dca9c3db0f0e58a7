"""The storage pipeline: it hands a page to the next commit, for the WARC and the catalogue."""

import json
from dataclasses import dataclass
from typing import Any

from scrapy import Spider

from webcrawl.core.containers import with_changes
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.documents.content.inline import of_text
from webcrawl.items import as_json
from webcrawl.repository.page import EDITED, METADATA
from webcrawl.worker.flow.decisions import Keep
from webcrawl.worker.flow.pages import PagesInFlight, values_of
from webcrawl.worker.flow.stages import Parsed
from webcrawl.worker.glue.component import Component

_EDITABLE = ("title", "text", "language", "duplicate_of")


@dataclass(eq=False)
class StoragePipeline(Component):
    """The catalogue gets the item's content, edits included. The WARC gets the response."""

    pages: PagesInFlight

    def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        context = self.pages.undecided(item)
        if context is None or not isinstance(page := context.page, Parsed):
            return item
        values = values_of(item)
        edited: dict[str, Any] = {name: values.get(name) for name in _EDITABLE}
        if wrong := [name for name in edited if not isinstance(edited[name], str | None)]:
            raise TypeError(f"{page.entry.url} is stored unedited: its {wrong[0]} is no string.")
        visit = page.visit()
        metadata = {name: values[name] for name in METADATA if values.get(name) is not None}
        if edited["text"] != visit.text:  # What was taken out must not live on in the Markdown.
            edited["markdown"] = of_text(edited["text"] or "", visit.content_type)
            metadata[EDITED] = True
        visit = with_changes(
            visit,
            outcome=Outcome(values["outcome"]),
            reason=Reason(reason) if (reason := values.get("reason")) else None,
            metadata=metadata,
            fields=values.get("fields") and json.loads(as_json(values["fields"])),
            **edited,
        )
        context.decide(Keep(visit))
        return item
