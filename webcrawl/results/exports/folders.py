"""A file for each page: its main content as Markdown, or the page as it came."""

import json
import mimetypes
import re
from pathlib import Path, PurePosixPath

from webcrawl.core import media_types
from webcrawl.documents import media
from webcrawl.documents.markdown import as_markdown, as_text
from webcrawl.documents.model import HTML_TYPES
from webcrawl.documents.read import reparse
from webcrawl.repository.bodies import LARGEST_BODY, as_read, response_of
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.results.exports.paths import Folder
from webcrawl.results.exports.selection import Selection
from webcrawl.urls.resolve import target_of

_FRONT_MATTER = ("url", "title", "language", "content_type", "fetched_at")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def write_markdown(selection: Selection, path: Path) -> int:
    folder, count = Folder(path), 0
    for row in selection.rows():
        if row.get("text") and (visit := selection.visit_of(row)):
            facts = (f"{n}: {json.dumps(visit[n], ensure_ascii=False)}\n" for n in _FRONT_MATTER)
            head = _CONTROLS.sub("", "".join(facts)).replace("<", r"\u003c")
            body = markdown_of(visit, selection.job, selection.catalogue)
            folder.write(row["url"], ".md", f"---\n{head}---\n\n{body}\n".encode(errors="replace"))
            count += 1
        else:
            selection.skipped += 1
    return count


def markdown_of(visit: Row, job: Job, catalogue: Catalogue) -> str:
    """A page without markup in the job, such as one that says noarchive, gives its text."""
    if visit["markup"] or (visit["warc_file"] and visit["content_type"] in HTML_TYPES):
        tree, links = reparse(visit["url"], *as_read(visit, job, catalogue))
        try:
            return _CONTROLS.sub("", as_markdown(tree, links.base))
        except RecursionError:
            pass
    between = "\n" if media.is_prose(visit["content_type"]) else "\n\n"
    return as_text(visit["text"] or "").replace("\n", between)


def write_files(selection: Selection, path: Path) -> int:
    folder, count = Folder(path), 0
    for row in selection.rows():
        if row.get("warc_file") and 200 <= row["status"] < 300:
            content = response_of(row, selection.job, selection.catalogue, LARGEST_BODY)[1]
            folder.write(row["url"], _ending(row), content)
            count += 1
        else:
            selection.skipped += 1
    return count


def _ending(row: Row) -> str:
    """The URL's own, if that suits what the file is."""
    own = PurePosixPath(target_of(row["url"]).partition("?")[0]).suffix.lower()
    kind = row["content_type"] or media_types.BINARY
    is_vague = kind in (media_types.BINARY, "text/plain") and re.fullmatch(r"\.[a-z0-9]{1,8}", own)
    if is_vague or own in mimetypes.guess_all_extensions(kind, strict=False):
        return own
    return media_types.ENDINGS.get(kind) or mimetypes.guess_extension(kind, strict=False) or ".bin"
