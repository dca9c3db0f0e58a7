"""Links to a place in a page that has no such place."""

from collections.abc import Callable, Iterator
from itertools import groupby
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from webcrawl.core.database import Database
from webcrawl.documents.links import LinkCollector
from webcrawl.repository.catalogue import Row

_NO_PLACES = ("!", "/", ":~:")  # a script's routes, and text to scroll to
_MISSING = """
    SELECT DISTINCT pages.url, fragment, source FROM mentions JOIN pages USING (key)
    WHERE NOT EXISTS (SELECT 1 FROM places WHERE key = mentions.key AND name = fragment)
    ORDER BY 1, 2, 3
"""


class Fragments:
    def __init__(self, db: Database, end_of: Callable[[str], str]) -> None:
        """`end_of` gives the key that a key redirects to."""
        self._db, self._end_of = db, end_of
        db.execute("CREATE TABLE pages (key TEXT PRIMARY KEY, url TEXT) WITHOUT ROWID")
        db.execute(
            "CREATE TABLE places (key TEXT, name TEXT, PRIMARY KEY (key, name)) WITHOUT ROWID"
        )
        db.execute("CREATE TABLE mentions (key TEXT, fragment TEXT, source TEXT)")

    def add(self, visit: Row, tree: LexborHTMLParser, links: LinkCollector) -> None:
        key, url = visit["key"], visit["url"]
        places = {node.attrs.sget("id") for node in tree.css("[id]")}
        places |= {node.attrs.sget("name") for node in tree.css("a[name]")}
        mentions = set()
        for node in tree.css('a[href*="#"], area[href*="#"]'):
            href = node.attrs.sget("href").strip()
            fragment = unquote(href.partition("#")[2].partition(":~:")[0])
            is_place = fragment.lower() not in ("", "top") and not fragment.startswith(_NO_PLACES)
            if is_place and (target := links.key_of(href)):
                mentions.add((self._end_of(target), fragment, url))
        with self._db.transaction():
            self._db.insert("mentions", list(mentions))
            if not visit["reason"] or visit["duplicate_of"]:  # the place may lie in a missing part
                self._db.insert("pages", [(key, url)])
                self._db.insert(
                    "places", [(key, name) for name in {*places, *map(unquote, places)}]
                )

    def missing(self) -> Iterator[tuple[str, list[str]]]:
        """Each URL with its fragment, and the pages that link to it."""
        for (url, fragment), rows in groupby(self._db.execute(_MISSING), lambda row: row[:2]):
            yield f"{url}#{fragment}", [source for *_, source in rows]
