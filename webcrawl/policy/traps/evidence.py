"""What the learnt rules are made from, and where they are kept."""

from typing import Any, NamedTuple, Protocol

from webcrawl.policy.duplicates.signature import Signature
from webcrawl.policy.traps.fingerprints import ContentFingerprint
from webcrawl.policy.traps.shapes import Address
from webcrawl.urls.canonical import fingerprint
from webcrawl.urls.resolve import target_of

MAX_RULES = 100  # A host keeps this many of each kind, since they travel with every lease.
SPOT_CHECK_EVERY = 10
_ALIKE = 0.8


class HostState(Protocol):
    """A host's state, which all workers share. Writing None removes an entry."""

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
    signature: Signature | None = None

    @property
    def cluster(self) -> tuple[str, int]:
        """Return a value that is the same for pages that are duplicates and share a title."""
        return self.original or str(self.page), self.content.title


def is_alike(one: Signature | None, other: Signature | None) -> bool:
    """Return whether two pages share most of their text, whatever else tells them apart."""
    return bool(one and other and one.similarity(other) >= _ALIKE)


def is_spot_check(page: Address) -> bool:
    """Return whether to fetch a page despite a rule, which was learnt from a few pages only."""
    return fingerprint(target_of(str(page))) % SPOT_CHECK_EVERY == 0
