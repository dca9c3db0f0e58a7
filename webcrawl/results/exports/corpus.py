"""A folder of Markdown files, and bringing it up to date.

The folder has no list of its files. A file is known to be an export's by its place and its front
matter, whose digest also shows whether anyone has edited it since.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from webcrawl.core.outcomes import Outcome
from webcrawl.core.terminal import counted
from webcrawl.repository.catalogue import Row
from webcrawl.repository.page import METADATA
from webcrawl.results.exports.markdown import with_markdown
from webcrawl.results.exports.paths import Folder
from webcrawl.results.exports.selection import Selection
from webcrawl.results.output import writing
from webcrawl.urls.resolve import try_resolve

_FRONT_MATTER = ("url", "title", "language", "content_type", "fetched_at", *METADATA, "canonical")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_OURS = re.compile(rb'---\nurl: (".*")\ntitle: .*\nlanguage: .*\ncontent_type: .*\nfetched_at: "')
_DIGEST = re.compile(rb'^digest: "(\w+)"\n(?=---\n)', re.MULTILINE)
_FETCHED_AT = re.compile(rb"^fetched_at: .*\n", re.MULTILINE)


class _Written(NamedTuple):
    path: Path
    digest: str
    is_edited: bool


def write_markdown(selection: Selection, path: Path) -> int:
    """Write a file for each page that has text, and return how many were new or had changed."""
    with writing(path):
        folder = Folder(path, may_hold_files=selection.update)
        earlier, same, gone, edited = dict(_written_in(folder)), 0, 0, list[Path]()
        rows = selection.rows_with(lambda row: row.get("text"))
        for row in with_markdown(rows, selection.job, selection.catalogue):
            content, digest = _file_for(row)
            if (old := earlier.pop(row["url"], None)) is None:
                folder.write(row["url"], ".md", content)
            elif old.digest == digest:
                same += 1
            elif old.is_edited:
                edited.append(old.path)
            else:
                folder.replace(old.path, content)
        for old in (old for url, old in earlier.items() if _is_gone(url, selection)):
            if old.is_edited:
                edited.append(old.path)
            else:
                folder.remove(old.path)
                gone += 1
    if selection.update:
        selection.remarks.append(f"Up to date: {same:,}. Removed: {gone:,}.")
    if edited:
        selection.remarks.append(
            f"warning: kept {counted(len(edited), 'outdated file')} that may have been edited, "
            f"such as {edited[0]}. Delete such a file to have it written again."
        )
    return folder.files


def _file_for(row: Row) -> tuple[bytes, str]:
    lines = (f"{name}: {json.dumps(row[name], ensure_ascii=False)}\n" for name in _FRONT_MATTER)
    head = _CONTROLS.sub("", "---\n" + "".join(lines)).replace("<", r"\u003c")
    body = f"---\n\n{row['markdown']}\n"
    parts = [part.encode(errors="replace") for part in (head, body)]
    digest = _digest_of(b"".join(parts))
    return f'digest: "{digest}"\n'.encode().join(parts), digest


def _digest_of(content: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(_FETCHED_AT.sub(b"", content, count=1))


def _written_in(folder: Folder) -> Iterator[tuple[str, _Written]]:
    for path in folder.existing(".md"):
        with suppress(ValueError, PermissionError):
            if not (found := _OURS.match(content := path.read_bytes())):
                continue
            if try_resolve(url := json.loads(found[1])) and path in folder.places_for(url, ".md"):
                stated = _DIGEST.search(content)
                actual = _digest_of(_DIGEST.sub(b"", content, count=1))
                digest = (
                    stated[1].decode() if stated else ""
                )  # Format 1's exports had none, and may be edited.
                yield url, _Written(path, digest, digest != actual)


def _is_gone(url: str, selection: Selection) -> bool:
    """Return whether a page has left the job. One of another job, or one filtered out, has not."""
    state = selection.catalogue.state(selection.catalogue.key_of(url))
    if state is None or state["visit"] is None:
        return False
    return bool(state["outcome"] != Outcome.STORED or not state["text"] or state["url"] != url)
