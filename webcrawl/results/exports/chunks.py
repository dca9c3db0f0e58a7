"""The chunks format: JSON Lines of passages, each with its page's metadata."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import xxhash

from webcrawl.documents.content.chunks import Chunk, chunks_of
from webcrawl.repository.catalogue import Row
from webcrawl.repository.page import METADATA
from webcrawl.results.exports.markdown import with_markdown
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import write_json_lines

_OF_THE_PAGE = ("title", *METADATA, "canonical", "language", "fetched_at")
FIELDS = ("id", "url", "headings", "text", *_OF_THE_PAGE)


def write_chunks(selection: Selection, path: Path | None) -> int:
    rows = selection.rows_with(lambda row: row.get("text") or row.get("change"))
    pages = with_markdown(rows, selection.job, selection.catalogue)
    names = selection.columns(FIELDS)
    chunks = (chunk for page in pages for chunk in _rows_of(page, selection.chunk_size))
    return write_json_lines(({name: chunk.get(name) for name in names} for chunk in chunks), path)


def _rows_of(page: Row, size: int) -> Iterator[Row]:
    """Yield a page's chunks. A page that is gone has one row, without an id or a text."""
    if not page["markdown"] and page.get("change"):
        yield page
    repeats: Counter[Chunk] = Counter()
    for chunk in chunks_of(page["markdown"] or "", size):
        repeats[chunk] += 1
        identity = repr((page["url"], *chunk, repeats[chunk])).encode(errors="replace")
        yield page | chunk._asdict() | {"id": xxhash.xxh3_128_hexdigest(identity)}
