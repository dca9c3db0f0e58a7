"""The table of export formats."""

import pkgutil
from pathlib import Path
from typing import NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.results.exports.selection import Selection

_MISLEADING_ENDINGS = ("gz", "bz2", "xz", "zst", "zip", "md", "warc", "html", "xlsx", "tsv")


class Format(NamedTuple):
    """A format. Its writer is imported only when it runs, because some are slow to import."""

    writer: str  # This names a function in this package.
    unit: str = "page"  # The writer returns a count of these.
    needs: str = ""  # This is "file" or "folder" if the format cannot go to standard output.
    lacks: str = "content"  # The writer skips a URL that does not have this.

    def write(self, selection: Selection, path: Path | None) -> int:
        """Write the selection to a path or to standard output, and return the number of units."""
        return int(pkgutil.resolve_name(f"{__package__}.{self.writer}")(selection, path))


FORMATS = {
    "jsonl": Format("rows:write_jsonl", "row"),
    "csv": Format("rows:write_csv", "row"),
    "markdown": Format("corpus:write_markdown", needs="folder", lacks="text"),
    "chunks": Format("chunks:write_chunks", "chunk", lacks="text"),
    "files": Format("folders:write_files", needs="folder", lacks="archived body"),
    "parquet": Format("parquet:write_parquet", "row", needs="file"),
    "cdxj": Format("cdxj:write_cdxj", "record"),
    "wacz": Format("wacz:write_wacz", "record", needs="file"),
    "graphml": Format("graphml:write_graphml"),
    "sitemap": Format("sitemap:write_sitemap", lacks="place in a sitemap"),
}


def format_of(path: Path | None) -> str:
    """Return the name of the format that a path's ending asks for, which is jsonl by default."""
    ending = path.suffix.lower()[1:] if path else ""
    if ending in _MISLEADING_ENDINGS:
        raise UserError(f"No format ends in .{ending}. Choose another name, or one with --format.")
    return {"xml": "sitemap"}.get(ending, ending if ending in FORMATS else "jsonl")
