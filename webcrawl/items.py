"""The item that the `site` spider yields, and any item as JSON."""

import json
import math
from datetime import date, time
from typing import Any

from itemadapter import ItemAdapter, is_item

from webcrawl.repository.page import Page

__all__ = ["Page", "as_json"]


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if is_item(value):
        fields = value if isinstance(value, dict) else ItemAdapter(value)
        return {str(_plain(name)): _plain(member) for name, member in fields.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_json(item: Any) -> str:
    """Return the item as JSON, with text in the place of any value that JSON lacks."""
    return json.dumps(_plain(item))
