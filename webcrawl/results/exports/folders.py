"""The formats with a file for each page: its main content as Markdown, or its original body."""

import json
import mimetypes
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from webcrawl.core import media_types
from webcrawl.documents import media
from webcrawl.documents.markdown import as_markdown, as_text
from webcrawl.documents.model import HTML_TYPES
from webcrawl.documents.read import reparse
from webcrawl.repository.bodies import LARGEST_BODY, as_read, response_of
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.repository.page import METADATA
from webcrawl.results.exports.paths import Folder
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import writing
from webcrawl.urls.resolve import target_of

_FRONT_MATTER = ("url", "title", "language", "content_type", "fetched_at", *METADATA)
_OK = range(200, 300)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def write_markdown(selection: Selection, path: Path) -> int:
    """Write a file with front matter for each page that has text."""
    with writing(path):
        folder = Folder(path)
        for row in selection.rows_with(lambda row: row.get("text")):
            visit = row | selection.catalogue.visit(row["visit"])
            lines = (f"{n}: {json.dumps(visit[n], ensure_ascii=False)}\n" for n in _FRONT_MATTER)
            head = _CONTROLS.sub("", "".join(lines)).replace("<", r"\u003c")
            text = f"---\n{head}---\n\n{markdown_of(visit, selection.job, selection.catalogue)}\n"
            folder.write(row["url"], ".md", text.encode(errors="replace"))
    return folder.files


def write_files(selection: Selection, path: Path) -> int:
    """Write the body of each archived response that was a success."""
    with writing(path):
        folder = Folder(path)
        for row in selection.rows_with(lambda row: row.get("warc_file") and row["status"] in _OK):
            body = response_of(row, selection.job, selection.catalogue, LARGEST_BODY)[1]
            folder.write(row["url"], _ending(row), body)
    return folder.files


def markdown_of(visit: Row, job: Job, catalogue: Catalogue) -> str:
    """Return the main content as Markdown, or as plain text if the job does not hold the markup."""
    if visit["markup"] or (visit["warc_file"] and visit["content_type"] in HTML_TYPES):
        tree, links = reparse(visit["url"], *as_read(visit, job, catalogue))
        with suppress(RecursionError):
            return _CONTROLS.sub("", as_markdown(tree, links.base))
    between = "\n" if media.is_prose(visit["content_type"]) else "\n\n"
    return as_text(visit["text"] or "").replace("\n", between)


def _ending(row: Row) -> str:
    """Return the URL's own ending if it suits the media type, and otherwise one that does."""
    own = PurePosixPath(target_of(row["url"]).partition("?")[0]).suffix.lower()
    kind = row["content_type"] or media_types.BINARY
    is_vague = kind in (media_types.BINARY, "text/plain") and re.fullmatch(r"\.[a-z0-9]{1,8}", own)
    if is_vague or own in mimetypes.guess_all_extensions(kind, strict=False):
        return own
    return media_types.ENDINGS.get(kind) or mimetypes.guess_extension(kind, strict=False) or ".bin"
