"""The views in a code browser, which has a URL for every file at every revision."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from webcrawl.policy.actions import COMMANDS
from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views.view import Certainty, View, address_of, words
from webcrawl.urls.resolve import target_of

_TREES = ("tree", "blob", "src", "browser", "file", "dir")
_OF_A_FILE = words("log commits commit blame annotate diff patch stats atom rss refs history finfo")
_RAW = words("plain raw media blob_plain")
_OF_A_REVISION = _OF_A_FILE | _RAW
_OF_A_REVISION |= words("""
    changeset rev revision revisions commitdiff blobdiff shortlog snapshot archive compare tag
    vdiff fdiff vinfo timeline artifact hexdump tarball zip
""")
_SURE_OF_CODE = words("tree commit commitdiff blobdiff blame patch shortlog")
WORDS = _OF_A_REVISION.union(_TREES, ["info"])

_HASH = re.compile(r"(?<=[/=])(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,64}(?=$|[/&;?.])")
REVISION = "a revision"

_REVISION = re.compile(
    r"/(commit|changeset|rev|info)/(?=\d*[a-f])[0-9a-f]{7,}\b|/changeset/\d|/compare/[^/]+\.\.\.?\w"
)
_SNAPSHOT = re.compile(r"/(archive|snapshot|tarball|zip)/.*\.(zip|tar(\.\w+)?|tgz|bundle)$")
_LINK_TO_A_REVISION = re.compile(rf"{_REVISION.pattern}|=[0-9a-f]{{40}}|/[0-9a-f]{{40}}")
_MOVING_REF = re.compile(r"=(HEAD|tip|trunk|refs/heads/[^&;]*)($|[&;])")
_BINARY = re.compile(
    r"\.(pdf|docx?|xlsx?|pptx?|odt|rtf|png|jpe?g|gif|webp|svg|zip|gz|mp[34])$", re.I
)
_BRANCH = re.compile(r"(/src/)(?:branch|tag)/[^/]+|(/blob/|/-/tree/)[^/]+")


def views_in(page: Address) -> Iterator[View]:
    yield from _at_a_revision(page)
    if _SNAPSHOT.search(page.path):
        yield View("a snapshot", Certainty.CERTAIN, is_of_code=True)
    yield from _of_a_file(page)
    yield from _on_another_branch(page)


def is_in_a_tree(key: str) -> bool:
    """Return whether a URL looks like that of a file or a folder."""
    return not _names(address_of(key)).isdisjoint(_TREES)


def name_a_revision(keys: Iterable[str]) -> bool:
    """Return whether any of a page's links leads to a revision, as a code browser's do."""
    suspects = filter(_LINK_TO_A_REVISION.search, keys)
    return any(not view.is_of_code for key in suspects for view in _at_a_revision(address_of(key)))


def without_hashes(key: str) -> str:
    return _HASH.sub("", key)


def _names(page: Address) -> set[str]:
    """Return the words that may say what the program is to show."""
    return {*page.segments, *(page.value(name) for name in page.names if name in COMMANDS)}


def _at_a_revision(page: Address) -> Iterator[View]:
    names, target = _names(page), unquote(target_of(str(page)))
    is_tree, said = not names.isdisjoint(_TREES), names & _OF_A_REVISION
    hashes = _HASH.findall(target)
    if _REVISION.search(target) or (
        hashes and (said or (is_tree and not _MOVING_REF.search(target)))
    ):
        # Any site may name its files by a hash, and a short one could be any id.
        is_whole = any(len(one) in (40, 64) for one in hashes)
        is_sure = _REVISION.search(target) or (is_whole and not names.isdisjoint(_SURE_OF_CODE))
        is_file = is_tree and said <= {"commit"} and not _BINARY.search(page.path)
        if "info" in names:  # Fossil shows tickets and wiki pages at such URLs too.
            yield View("an event", Certainty.LIKELY)
        else:
            yield View(REVISION, Certainty.SURE, is_of_code=not is_sure, is_pinned_file=is_file)


def _of_a_file(page: Address) -> Iterator[View]:
    """Yield a file's log, blame or raw text. The raw form of a document is the document itself."""
    marks = _OF_A_FILE if _BINARY.search(page.path) else _OF_A_FILE | _RAW
    segments = page.path.split("/")
    for place, word in enumerate(segments):
        if word in marks:
            paths = ("/".join([*segments[:place], tree, *segments[place + 1 :]]) for tree in _TREES)
            is_by_query = page.arguments and not any(segments[place + 1 :])
            subjects = () if is_by_query else tuple(page.origin + path for path in paths)
            yield View(f"a file's {word}", Certainty.SURE, subjects, is_of_code=True)
            return
    for word in sorted(_names(page).difference(segments) & (marks | {"shortlog"})):
        yield View(f"a file's {word}", Certainty.SURE, is_of_code=True)


def _on_another_branch(page: Address) -> Iterator[View]:
    if "h" in page.names and "tree" in page.segments:
        yield View("another branch", Certainty.SURE, (str(page.without("h")),), is_of_code=True)
    elif found := _BRANCH.search(page.path):
        before, after = page.origin + page.path[: found.start()], page.path[found.end() :]
        folder = found[2] or f"{found[1]}branch/"
        keys = [f"{before}{folder}{name}{after}" for name in ("main", "master")]
        if page.origin + page.path not in keys:
            yield View("another branch", Certainty.SURE, tuple(keys), is_of_code=True)
