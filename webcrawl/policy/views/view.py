"""One reading of a URL as a view."""

from enum import Enum
from typing import NamedTuple

from webcrawl.policy.traps.shapes import Address


class Certainty(Enum):
    """How much a URL's look says. The value is the number of such views that are tried first."""

    CERTAIN = 0
    SURE = 2  # What it holds is not kept. It is tried only in case it leads to new pages.
    LIKELY = 3  # What it holds decides.


class View(NamedTuple):
    kind: str  # The views of one kind at a host are judged together.
    certainty: Certainty
    subjects: tuple[str, ...] = ()  # If there are none, the URL shows enough by itself.
    is_query: bool = False  # It sorts or filters a list.
    is_of_code: bool = False  # It counts only at a host that has a code browser.
    is_pinned_file: bool = False  # It is a file or a folder at one revision.

    @property
    def is_by_argument(self) -> bool:
        """Whether one argument of the query asks for it, as in do=diff."""
        return "=" in self.kind

    @property
    def name(self) -> str:
        return self.kind if " " in self.kind else f"the view {self.kind}"


def address_of(key: str) -> Address:
    """Take a key apart. Some old programs separate their arguments with semicolons."""
    page = Address.of(key)
    parts = (a if a[:1] == ";" else a.replace(";", "&") for a in page.arguments)
    return page._replace(arguments=tuple(filter(None, "&".join(parts).split("&"))))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
