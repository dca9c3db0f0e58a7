"""The index of originals, and the choice of an original for a page.

Only originals are filed. So a duplicate always names a page that it matches itself, and chains
of pages that each resemble the next never collapse into one cluster.
"""

import base64
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, Self

from webcrawl.policy.duplicates.signature import Signature, Similarity
from webcrawl.urls.canonical import canonical_key, fingerprint
from webcrawl.urls.plainness import clutter, is_title_of

# A band that many originals share comes from boilerplate, and says little about any of them.
BUCKET_SIZE = 8

_dumps = json.JSONEncoder(separators=(",", ":")).encode


class Original(NamedTuple):
    id: int  # the fingerprint of its key
    url: str
    signature: Signature
    rank: int = 0  # how much its site prefers this URL
    canonical: str | None = None  # the key that its rel=canonical names

    def encode(self) -> str:
        body, text, sketch, _, marks, passages, size = self.signature
        packed = (base64.b64encode(part).decode() for part in (sketch, marks, passages))
        return _dumps([self.id, self.url, self.rank, self.canonical, body, text, *packed, size])

    @classmethod
    def decode(cls, record: str) -> Self:
        id_, url, rank, canonical, body, text, *rest = json.loads(record)
        if len(rest) == 1:  # Format 1 stored only the sketch.
            rest += ["", "", 4]
        sketch, marks, passages = map(base64.b64decode, rest[:3])
        signature = Signature(body, text, sketch, (), marks, passages, rest[3])
        return cls(id_, url, signature, rank, canonical)

    @property
    def key(self) -> str:
        key = canonical_key(self.url)
        return key if fingerprint(key) == self.id else canonical_key(self.url, keep_ids=True)

    def with_bands(self, measure: Similarity) -> "Original":
        """Return this original with its LSH bands, which the stored record leaves out."""
        return self._replace(signature=self.signature.banded(measure))

    def displaces(self, other: "Original") -> bool:
        """Return whether this is a better original than `other`, which has the same content.

        A canonical URL is best, then the form that the site prefers, and then the plainest. Exact
        copies that are equal in all that go by their URLs, so the order of fetching plays no part.
        """
        key, other_key = self.key, other.key
        if (other.canonical == key) != (self.canonical == other_key):
            return other.canonical == key
        ours, theirs = self._standing(key), other._standing(other_key)
        if ours == theirs and is_title_of(key, other_key) != is_title_of(other_key, key):
            return is_title_of(key, other_key)
        if ours == theirs and self.signature.same_as(other.signature):
            return (len(key), key) < (len(other_key), other_key)
        return ours < theirs

    def _standing(self, key: str) -> tuple[int, ...]:
        return -self.rank, self.canonical != key, *clutter(key)


class Index(Protocol):
    def file(self, originals: Sequence[Original]) -> None:
        """File each original under those of its tokens that have room.

        Filing it again replaces its record.
        """

    def find(self, ids: Sequence[int]) -> list[Original]:
        """Return the originals with these ids that are filed, without their bands."""

    def withdraw(self, originals: Sequence[Original]) -> None:
        """Remove these originals from the index."""

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        """Return the originals that are filed under each token that has any, without bands.

        A store may add a few others, since each candidate is compared with the page.
        """


class Match(NamedTuple):
    original: Original
    similarity: float
    exact: bool
    displaced: bool = False  # If true, the page takes the original's place and is no duplicate.


class Verdict(NamedTuple):
    page: Original
    match: Match | None


def best_match(page: Original, candidates: Iterable[Original], threshold: float) -> Match | None:
    """Return the original that `page` duplicates or displaces.

    A page that is an original stays one.
    """
    by_id = {candidate.id: candidate for candidate in candidates}
    filed = by_id.pop(page.id, None)
    matches = [
        Match(other, similarity, page.signature.same_as(other.signature), page.displaces(other))
        for other in by_id.values()
        if (similarity := page.signature.similarity(other.signature)) >= threshold
        and not page.signature.differs_from(other.signature)
    ]
    if filed and filed.signature.same_as(page.signature):  # The page is being fetched again.
        matches = [m for m in matches if m.displaced or m.original.displaces(page)]
    return max(
        matches, key=lambda m: (m.exact, m.similarity, m.original.rank, m.original.id), default=None
    )


class DuplicateClassifier:
    """The search for a page's original, among those that are filed and those about to be.

    A page may be filed only once it is stored, but must count as an original at once.
    """

    def __init__(self, index: Index, measure: Similarity) -> None:
        self._index = index
        self._measure = measure
        self._unfiled: dict[int, list[Original]] = {}
        # This holds each displaced original until its successor, whose id is the key, is filed.
        self._displaced: dict[int, Original] = {}

    def classify(self, pages: Sequence[Original]) -> list[Match | None]:
        """Return each page's match. A page can be the original of a later one in the list."""
        filed = self._index.candidates({token for p in pages for token in p.signature.tokens})
        return [self._classify(page, filed) for page in pages]

    def _classify(self, page: Original, filed: dict[int, list[Original]]) -> Match | None:
        tokens, gone = page.signature.tokens, {old.id for old in self._displaced.values()}
        buckets = (index[t] for index in (filed, self._unfiled) for t in tokens if t in index)
        candidates = (candidate for bucket in buckets for candidate in bucket[-BUCKET_SIZE:])
        standing = [candidate for candidate in candidates if candidate.id not in gone]
        match = best_match(page, standing, self._measure.threshold)
        if match is None or match.displaced:
            for token in tokens:
                self._unfiled.setdefault(token, []).append(page)
        if match and match.displaced:
            self._displaced[page.id] = match.original
        return match

    def file(self, stored: Sequence[Original]) -> None:
        """File pages that are now stored, in the place of the originals that they displace."""
        gone = {old.id: old for page in stored if (old := self._displaced.get(page.id))}
        if gone:  # This comes first, since it makes room in their buckets.
            self._index.withdraw([old.with_bands(self._measure) for old in gone.values()])
        self._index.file([page for page in stored if page.id not in gone])
        for page in stored:
            self._displaced.pop(page.id, None)
            for token in page.signature.tokens:
                if others := [o for o in self._unfiled.pop(token, ()) if o.id != page.id]:
                    self._unfiled[token] = others
