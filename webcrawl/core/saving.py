"""Conversion of the values that a request carries to JSON and back.

Saved data can never cause an import or run code.
"""

import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from itemadapter import ItemAdapter

_TAG = "$"


class UnsavableError(Exception):
    """A value cannot be saved or loaded. The message names it and its place in the request."""


_AS_IS = (type(None), bool, int, float, str)
# Each of these types has a function that makes it plainer, and one that restores it.
_CONVERTED: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **{kind: (list, kind) for kind in (tuple, set, frozenset)},
    bytes: (lambda data: data.decode("latin-1"), lambda text: text.encode("latin-1")),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
}
_LOADERS = {kind.__name__: load for kind, (_, load) in _CONVERTED.items()} | {"dict": dict}


def save(value: Any, where: str) -> Any:
    """Return `value` in a form for JSON. A type that JSON lacks becomes {"$": [kind, content]}."""
    kind = type(value)
    if kind in _AS_IS:
        return value
    if isinstance(value, str) and not isinstance(value, Enum):  # lxml returns subclasses of str.
        return str(value)
    if kind is list:
        return [save(member, f"{where}[{n}]") for n, member in enumerate(value)]
    if kind is dict:
        if _TAG not in value and all(type(key) is str for key in value):
            return {key: save(member, f"{where}[{key!r}]") for key, member in value.items()}
        pairs = [[save(k, where), save(v, f"{where}[{k!r}]")] for k, v in value.items()]
        return {_TAG: ["dict", pairs]}
    if kind in _CONVERTED:
        return {_TAG: [kind.__name__, save(_CONVERTED[kind][0](value), where)]}
    if _is_record(kind) and class_named(name_of(kind)) is kind:
        content = value.value if isinstance(value, Enum) else dict(ItemAdapter(value))
        return {_TAG: [name_of(kind), save(content, where)]}
    raise UnsavableError(f"{where} is a {kind.__qualname__}")


def load(saved: Any) -> Any:
    if isinstance(saved, list):
        return list(map(load, saved))
    if not isinstance(saved, dict):
        return saved
    if _TAG not in saved:
        return {key: load(member) for key, member in saved.items()}
    name, content = saved[_TAG][0], load(saved[_TAG][1])
    if make := _LOADERS.get(name):
        return make(content)
    kind = class_named(name)
    if kind is None or not _is_record(kind):
        raise UnsavableError(f"{name} is not an item or an enum that the project has imported")
    return kind(content) if issubclass(kind, Enum) else kind(**content)


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def class_named(name: str) -> type | None:
    """Return the class of that name, looking only in modules that are already imported."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, part, None)
    return found if isinstance(found, type) else None


def _is_record(kind: type) -> bool:
    is_item = ItemAdapter.is_item_class(kind) and not issubclass(kind, dict)
    return is_item or issubclass(kind, Enum)
