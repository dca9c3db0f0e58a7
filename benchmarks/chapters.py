"""The topics for a focused crawl of the manuals, and the truth by which it is judged.

Each topic is a chapter's title, word for word. A page is on that topic if the manual's own "Up"
links lead from it to that chapter.
"""

from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.servers import MANUALS

_POSTGRES, _PYTHON = MANUALS["postgresql-doc-15"], MANUALS["python3.11-doc"] / "library"

TOPICS = {
    "Full Text Search": _POSTGRES / "textsearch.html",
    "Client Authentication": _POSTGRES / "client-authentication.html",
    "High Availability, Load Balancing, and Replication": _POSTGRES / "high-availability.html",
    "Monitoring Database Activity": _POSTGRES / "monitoring.html",
    "The Information Schema": _POSTGRES / "information-schema.html",
    "Data Compression and Archiving": _PYTHON / "archiving.html",
    "Concurrent Execution": _PYTHON / "concurrency.html",
    "Structured Markup Processing Tools": _PYTHON / "markup.html",
    "Internet Protocols and Support": _PYTHON / "internet.html",
    "Graphical User Interfaces with Tk": _PYTHON / "tk.html",
}


def pages_of(chapter: Path) -> set[Path]:
    ups = {path: _up_from(path) for path in chapter.parent.glob("*.html")}
    pages = {chapter}
    while more := {path for path, up in ups.items() if up in pages} - pages:
        pages |= more
    return pages


def _up_from(path: Path) -> Path | None:
    link = LexborHTMLParser(path.read_text()).css_first("a[accesskey=u i]")
    return path.parent / link.attrs["href"] if link else None
