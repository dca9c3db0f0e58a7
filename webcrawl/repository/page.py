"""The table of export fields, which is the dataclass `Page`.

Every export of rows, the item that the `site` spider yields, and the catalogue's query for the
state of a URL take their fields from it. To add a field, declare it at the end of `Page`, under
the name of an attribute of `Visit` or of `Document`. An attribute that only `Document` has travels
in the visit's `metadata`, so it needs no column of its own.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from dataclasses import fields as fields_of
from enum import Enum
from typing import Any, get_args, get_origin

from webcrawl.core.times import iso_time
from webcrawl.documents.model import Document
from webcrawl.repository.visit import Visit


@dataclass
class Page:
    """A page that may be indexed, with the fields of `webcrawl export`."""

    url: str
    outcome: str
    status: int | None
    content_type: str | None
    depth: int
    parent: str | None
    fetched_at: str
    title: str | None
    text: str | None
    duplicate_of: str | None = None
    reason: str | None = None
    fields: dict[str, Any] | None = None  # This is what `SiteSpider.extract` returned.
    relevance: float | None = None
    language: str | None = None
    headline: str | None = None
    description: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    canonical: str | None = None


def _plain_type(annotation: Any) -> Any:
    """Return `int` for `int | None`, and `dict` for `dict[str, Any] | None`."""
    kind = get_args(annotation)[0] if type(None) in get_args(annotation) else annotation
    return get_origin(kind) or kind


TYPES: dict[str, type] = {field.name: _plain_type(field.type) for field in fields_of(Page)}
FIELDS = tuple(TYPES)
JSON_FIELDS = tuple(name for name in FIELDS if TYPES[name] in (dict, list, tuple))
METADATA = tuple(
    f.name for f in fields_of(Document) if f.name in TYPES and not hasattr(Visit, f.name)
)
# A visit's metadata also notes if a pipeline edited its text, and when `reread` last changed it.
EDITED, REREAD_AT = "edited", "reread_at"


def metadata_of(document: Document) -> dict[str, Any]:
    """Return the values of the export fields that a visit has no attribute for."""
    return {name: value for name in METADATA if (value := getattr(document, name)) is not None}


def page_of(visit: Visit, fields: dict[str, Any] | None) -> Page:
    """Return the item for a visit. `fields` holds what the user's spider extracted."""
    entry = visit.entry
    values: dict[str, Any] = {name: getattr(visit, name, None) for name in FIELDS}
    values |= visit.metadata or {}
    values |= {name: value.value for name, value in values.items() if isinstance(value, Enum)}
    values |= {"url": entry.url, "depth": entry.depth, "parent": entry.parent}
    values |= {"fetched_at": iso_time(visit.time), "fields": fields}
    return Page(**values)


def exported(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return the export fields of a URL, given its state in the catalogue."""
    decoded = {name: json.loads(state[name]) for name in JSON_FIELDS if state.get(name)}
    return {name: state.get(name) for name in FIELDS} | decoded
