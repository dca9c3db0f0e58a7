"""Links such as /guide/delete in the table of contents of a site that scripts build.

Its server answers every path with the same shell, so there such a link names a chapter.
"""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from webcrawl.documents import verbs
from webcrawl.documents.cues import Kind
from webcrawl.documents.model import Link
from webcrawl.urls.resolve import target_of

_FEWEST = 5
_OTHERS_PER_VERB = 2


def with_chapters(links: Sequence[Link]) -> list[Link]:
    """Mark each link that is named after its label, as many harmless ones in its folder are."""
    titled = {link.key: link for link in links if _is_titled(link)}
    counts = Counter((_folder(key), bool(link.cue)) for key, link in titled.items())
    chapters = {
        key
        for key, link in titled.items()
        if link.cue.startswith((Kind.VERB, Kind.LOGOUT))
        if counts[_folder(key), False]
        >= max(_FEWEST, _OTHERS_PER_VERB * counts[_folder(key), True])
    }
    return [
        one._replace(cue=f"{Kind.CHAPTER}:{one.cue}") if one.key in chapters else one
        for one in links
    ]


def _is_titled(link: Link) -> bool:
    folder, _, name = target_of(link.key).rpartition("/")
    return (
        bool(folder)
        and "?" not in link.key
        and verbs.plain(unquote(name)) == verbs.plain(link.text)
    )


def _folder(key: str) -> str:
    return key.rpartition("/")[0]
