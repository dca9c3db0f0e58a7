"""The places where a page states facts for machines: JSON-LD, Open Graph and other meta tags."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborNode

from webcrawl.documents.main_text import one_line

_LONGEST = 1000
_MOST_THINGS = 200
_WORKS = """Article Posting Report Recipe Review HowTo Question Product Video Course Blog Book
    Episode CreativeWork""".split()


class Statements:
    def __init__(self, metas: list[LexborNode], scripts: list[LexborNode]) -> None:
        self._meta: dict[str, str] = {}
        for attributes in (meta.attributes for meta in metas):
            for name in filter(None, map(attributes.get, ("property", "name", "itemprop"))):
                if value := cleaned(attributes.get("content")):
                    self._meta.setdefault(name.strip().lower(), value)
        things: list[dict[str, Any]] = []
        for script in scripts:
            with suppress(ValueError, RecursionError):
                things += _things_in(json.loads(script.text().strip().rstrip(";"), strict=False))
        self._by_id = {
            one["@id"]: one for one in things if isinstance(one.get("@id"), str) and "name" in one
        }
        # An article speaks for the page before the page's own description does.
        works = [one for one in things if any(kind in str(one.get("@type")) for kind in _WORKS)]
        pages = [one for one in things if "Page" in str(one.get("@type"))]
        self._subjects = [*works, *pages][:_MOST_THINGS]
        self.site_names = {
            name.casefold()
            for name in (
                *self.meta("og:site_name", "application-name"),
                *(cleaned(one.get("name")) for one in things if one.get("@type") == "WebSite"),
            )
            if name
        }

    def meta(self, *names: str) -> Iterator[str]:
        return (self._meta[name] for name in names if name in self._meta)

    def linked(self, *names: str) -> Iterator[str]:
        """Yield the JSON-LD values of properties. Several people are joined with commas."""
        for subject in self._subjects:
            for value in (subject[name] for name in names if name in subject):
                members = value if isinstance(value, list) else [value]
                if text := ", ".join(dict.fromkeys(filter(None, map(self._name_of, members)))):
                    yield text

    def _name_of(self, value: Any) -> str | None:
        if isinstance(value, dict):
            named = value if "name" in value else self._by_id.get(str(value.get("@id")), value)
            value = named.get("name") or named.get("@value")
        return cleaned(value)


def cleaned(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    text = html.unescape(value[:_LONGEST]).encode(errors="replace").decode()
    return one_line(text.replace("\xad", "")) or None


def _things_in(value: Any) -> Iterator[dict[str, Any]]:
    for member in value if isinstance(value, list) else [value]:
        if isinstance(member, dict):
            yield member
            yield from _things_in(member.get("@graph"))
            yield from _things_in(member.get("mainEntity"))
