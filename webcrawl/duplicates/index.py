"""The index of originals, and the choice of an original for a page.

Only originals are filed. So a duplicate always names a page that it matches itself, and chains
of pages that each resemble the next never collapse into one cluster.
"""

import base64
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, Self

from webcrawl.duplicates.signature import Signature

# A band that many originals share comes from boilerplate, and says little about any of them.
BUCKET_SIZE = 8


class Original(NamedTuple):
    id: int  # the fingerprint of its key
    url: str
    signature: Signature

    def encode(self) -> str:
        body, text, sketch, _ = self.signature
        return json.dumps([self.id, self.url, body, text, base64.b64encode(sketch).decode()])

    @classmethod
    def decode(cls, record: str) -> Self:
        id_, url, body, text, sketch = json.loads(record)
        return cls(id_, url, Signature(body, text, base64.b64decode(sketch)))


class Index(Protocol):
    def file(self, originals: Sequence[Original]) -> None:
        """File each under those of its tokens that have room. Filing again replaces the record."""

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        """The originals filed under each token that has any, without their bands."""


class Match(NamedTuple):
    original: Original
    similarity: float
    exact: bool


def best_match(page: Original, candidates: Iterable[Original], threshold: float) -> Match | None:
    """The original that `page` duplicates, if any. A page that is an original stays one."""
    matches = []
    for candidate in {candidate.id: candidate for candidate in candidates}.values():
        exact = page.signature.same_as(candidate.signature)
        if candidate.id == page.id:
            if exact:
                return None
        elif (similarity := page.signature.similarity(candidate.signature)) >= threshold:
            matches.append(Match(candidate, similarity, exact))
    return max(matches, key=lambda m: (m.exact, m.similarity, m.original.id), default=None)


class Judge:
    """Finds originals among those that are filed, and those still on their way to the archive.

    A page may be filed only once it is stored, but must count as an original at once.
    """

    def __init__(self, index: Index, threshold: float) -> None:
        self._index = index
        self._threshold = threshold
        self._unfiled: dict[int, list[Original]] = {}

    def judge(self, pages: Sequence[Original]) -> list[Match | None]:
        """In order, so that a page can be the original of a later one."""
        filed = self._index.candidates({token for p in pages for token in p.signature.tokens})
        return [self._judge(page, filed) for page in pages]

    def _judge(self, page: Original, filed: dict[int, list[Original]]) -> Match | None:
        tokens = page.signature.tokens
        candidates = [
            candidate
            for source in (filed, self._unfiled)
            for token in tokens
            if token in source
            for candidate in source[token][:BUCKET_SIZE]
        ]
        match = best_match(page, candidates, self._threshold)
        if match is None:
            for token in tokens:
                self._unfiled.setdefault(token, []).append(page)
        return match

    def file(self, stored: Sequence[Original]) -> None:
        self._index.file(stored)
        for page in stored:
            for token in page.signature.tokens:
                if others := [o for o in self._unfiled.pop(token, ()) if o.id != page.id]:
                    self._unfiled[token] = others
