"""The GraphML format, with the links between the pages. Redirects and duplicates are folded."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from itertools import chain
from pathlib import Path

from webcrawl.core.containers import batches
from webcrawl.core.database import Database, scratch_database
from webcrawl.repository.catalogue import Row
from webcrawl.repository.links import unpack_links
from webcrawl.repository.page import METADATA
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import opened
from webcrawl.urls.redirects import follow
from webcrawl.urls.session_ids import key_alone

_OF_NODES = {"url": "string", "title": "string", "content_type": "string", "depth": "int"}
_OF_NODES |= dict.fromkeys(METADATA, "string")
_OF_EDGES = {"text": "string", "nofollow": "boolean"}
_END = "</graph></graphml>"
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def write_graphml(selection: Selection, path: Path | None) -> int:
    with opened(path) as file, scratch_database() as db:
        db.execute("CREATE TABLE nodes (id INTEGER PRIMARY KEY, key TEXT UNIQUE, visit INTEGER)")
        lines = chain(_start(), _nodes(selection, db), _edges(selection, db), [_END])
        file.writelines(f"{line}\n".encode() for line in lines)
        return int(db.value("SELECT count(*) FROM nodes"))


def _start() -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in (("node", _OF_NODES), ("edge", _OF_EDGES)):
        for name, kind in keys.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'


def _nodes(selection: Selection, db: Database) -> Iterator[str]:
    for batch in batches(enumerate(selection.rows()), 100):
        db.insert("nodes", [(number, row["key"], row.get("visit")) for number, row in batch])
        yield from (f'<node id="n{number}">{_data(row, _OF_NODES)}</node>' for number, row in batch)


def _edges(selection: Selection, db: Database) -> Iterator[str]:
    node_of = _folding(selection, db)
    sql = "SELECT key, links, nofollow FROM visits WHERE id = ?"
    for source, visit in db.execute("SELECT id, visit FROM nodes"):
        for key, column, says_nofollow in selection.catalogue.tuples(sql, visit):
            edges: dict[int | None, Row] = {}
            links = unpack_links(column, key)
            for link in sorted(links, key=lambda link: (link.nofollow, not link.text)):
                nofollow = str(bool(link.nofollow or says_nofollow)).lower()
                edges.setdefault(node_of(link.key), {"text": link.text, "nofollow": nofollow})
            for target in (target for target in edges if target not in (None, source)):
                data = _data(edges[target], _OF_EDGES)
                yield f'<edge source="n{source}" target="n{target}">{data}</edge>'


def _folding(selection: Selection, db: Database) -> Callable[[str], int | None]:
    """Return a function from a key to the node that it leads to, past redirects and duplicates."""
    sql = "SELECT coalesce(urls.duplicate_of, location) FROM urls JOIN visits ON id = visit"

    def node_at(key: str) -> int | None:
        node: int | None = db.value("SELECT id FROM nodes WHERE key = ?", key)
        return node

    def next_key(key: str) -> str | None:
        if node_at(key) is not None:
            return None
        [url] = next(selection.catalogue.tuples(f"{sql} WHERE urls.key = ?", key), [None])
        return url and key_alone(url)

    return lru_cache(maxsize=50_000)(lambda key: node_at(follow(key, next_key).end))


def _data(row: Row, keys: dict[str, str]) -> str:
    texts = {n: _NOT_IN_XML.sub("", str(row[n])) for n in keys if row.get(n) is not None}
    return "".join(f'<data key="{name}">{escape(text)}</data>' for name, text in texts.items())
