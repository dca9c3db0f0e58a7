"""What the learnt rules are made from, and where they are kept."""

from typing import Any, NamedTuple, Protocol

from webcrawl.policy.traps.fingerprints import ContentFingerprint
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import target_of

MAX_NOTES = 100  # of each kind for a host, since they travel with every lease
SPOT_CHECK_EVERY = 10


class Notes(Protocol):
    """A host's notes, which its workers share. Writing None removes one."""

    def read(self, name: str) -> Any: ...

    def write(self, name: str, value: Any) -> None: ...

    def names(self, prefix: str) -> list[str]: ...


class Finding(NamedTuple):
    """What a page turned out to hold."""

    page: Address
    parent: Address | None
    content: ContentFingerprint
    original: str | None  # the key of the page that it duplicates
    rank: int  # how much its site prefers this form of its URL

    @property
    def cluster(self) -> tuple[str, int]:
        """The same for pages that are duplicates of each other, and go by one title."""
        return self.original or str(self.page), self.content.title


def is_spot_check(page: Address) -> bool:
    """A rule is made from the first pages alone, so a few of the rest are fetched anyway."""
    return fingerprint(target_of(str(page))) % SPOT_CHECK_EVERY == 0
