"""The format with a file for each page's original body."""

import mimetypes
import re
from pathlib import Path, PurePosixPath

from webcrawl.core import media_types
from webcrawl.repository.bodies import LARGEST_BODY, response_of
from webcrawl.repository.catalogue import Row
from webcrawl.results.exports.paths import Folder
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import writing
from webcrawl.urls.resolve import target_of

_OK = range(200, 300)


def write_files(selection: Selection, path: Path) -> int:
    """Write the body of each archived response that was a success."""
    with writing(path):
        folder = Folder(path)
        for row in selection.rows_with(lambda row: row.get("warc_file") and row["status"] in _OK):
            body = response_of(row, selection.job, selection.catalogue, LARGEST_BODY)[1]
            folder.write(row["url"], _ending(row), body)
    return folder.files


def _ending(row: Row) -> str:
    """Return the URL's own ending if it suits the media type, and otherwise one that does."""
    own = PurePosixPath(target_of(row["url"]).partition("?")[0]).suffix.lower()
    kind = row["content_type"] or media_types.BINARY
    is_vague = kind in (media_types.BINARY, "text/plain") and re.fullmatch(r"\.[a-z0-9]{1,8}", own)
    if is_vague or own in mimetypes.guess_all_extensions(kind, strict=False):
        return own
    return media_types.ENDINGS.get(kind) or mimetypes.guess_extension(kind, strict=False) or ".bin"
