"""The search for links whose #fragment is missing from the page that they lead to."""

from collections.abc import Callable, Iterator
from itertools import groupby
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from webcrawl.core.database import Database
from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import one_line
from webcrawl.repository.catalogue import Row

_NO_ANCHORS = ("!", "/", ":~:")  # These begin a script's route, or text to scroll to.
_TABLES = (
    "pages (key TEXT PRIMARY KEY, url TEXT) WITHOUT ROWID",
    "anchors (key TEXT, name TEXT, PRIMARY KEY (key, name)) WITHOUT ROWID",
    "mentions (key TEXT, fragment TEXT, source TEXT, text TEXT)",
)
_MISSING = """
    SELECT DISTINCT pages.url, fragment, source, text FROM mentions JOIN pages USING (key)
    WHERE NOT EXISTS (SELECT 1 FROM anchors WHERE key = mentions.key AND name = fragment)
    ORDER BY 1, 2, 3
"""


class Fragments:
    """The anchors that pages define and the fragments that they link to, in a scratch database.

    `end_of` returns the key that a key redirects to.
    """

    def __init__(self, db: Database, end_of: Callable[[str], str]) -> None:
        self._db, self._end_of = db, end_of
        for table in _TABLES:
            db.execute(f"CREATE TABLE {table}")

    def add(self, visit: Row, tree: LexborHTMLParser, links: LinkCollector) -> None:
        key, url = visit["key"], visit["url"]
        anchors = {node.attrs.sget("id") for node in tree.css("[id]")}
        anchors |= {node.attrs.sget("name") for node in tree.css("a[name]")}
        mentions = set()
        for node in tree.css('a[href*="#"], area[href*="#"]'):
            href = node.attrs.sget("href").strip()
            if (fragment := fragment_in(href)) and (target := links.key_of(href)):
                mentions.add((self._end_of(target), fragment, url, one_line(node.text())[:300]))
        with self._db.transaction():
            self._db.insert("mentions", list(mentions))
            # If a page was not read whole, the anchor may lie in the part that is missing.
            if not visit["reason"] or visit["duplicate_of"]:
                self._db.insert("pages", [(key, url)])
                self._db.insert("anchors", [(key, n) for n in {*anchors, *map(unquote, anchors)}])

    def missing(self) -> Iterator[tuple[str, set[str], set[str]]]:
        """Yield each URL with its missing fragment, the pages that link to it, and their texts."""
        for (url, fragment), rows in groupby(self._db.execute(_MISSING), lambda row: row[:2]):
            *_, sources, texts = map(set, zip(*rows, strict=True))
            yield f"{url}#{fragment}", sources, texts


def fragment_in(href: str) -> str | None:
    """Return the id of the element that an address leads to, if it leads to one."""
    fragment = unquote(href.partition("#")[2].partition(":~:")[0])
    is_anchor = fragment.lower() not in ("", "top") and not fragment.startswith(_NO_ANCHORS)
    return fragment if is_anchor else None
