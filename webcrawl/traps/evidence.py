"""What the learnt rules are made from, and where they are kept."""

from typing import Any, NamedTuple, Protocol

from webcrawl.traps.gist import Gist
from webcrawl.traps.shapes import Address

MAX_NOTES = 100  # of each kind for a host, since they travel with every lease


class Notes(Protocol):
    """A host's notes, which its workers share. Writing None removes one."""

    def read(self, name: str) -> Any: ...

    def write(self, name: str, value: Any) -> None: ...

    def names(self, prefix: str) -> list[str]: ...


class Finding(NamedTuple):
    """What a page turned out to hold."""

    page: Address
    parent: Address | None
    gist: Gist
    original: str | None  # the key of the page that it duplicates
    rank: int  # how much its site prefers this form of its URL

    @property
    def cluster(self) -> tuple[str, int]:
        """The same for pages that are duplicates of each other, and go by one title."""
        return self.original or str(self.page), self.gist.title
