"""Clusters of duplicates, and the passages that two pages share."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from webcrawl.core.errors import UserError
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.duplicates.passages import shared_passages
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.urls.canonical import canonical_key

_COPIES = """
    SELECT urls.url, urls.reason, urls.duplicate_of, similarity, signature
    FROM urls JOIN visits ON id = visit WHERE urls.duplicate_of NOT NULL ORDER BY 3, 1
"""
_SIGNATURE = "SELECT signature FROM urls JOIN visits ON id = visit WHERE urls.key = ?"


def clusters(catalogue: Catalogue) -> Iterator[Row]:
    """A row for each duplicate, cluster by cluster."""
    for original, members in groupby(catalogue.select(_COPIES), itemgetter("duplicate_of")):
        [record] = next(catalogue.tuples(_SIGNATURE, canonical_key(original)), [None])
        size = 1 + catalogue.count_duplicates(original)
        for copy in members:
            similarity = copy["similarity"]  # all there is, if another worker has the original
            if record and copy["signature"]:
                one, other = (
                    Original.decode(text).signature for text in (record, copy["signature"])
                )
                similarity = one.similarity(other)
            facts = {"cluster_size": size, "similarity": similarity, "reason": copy["reason"]}
            yield {**facts, "url": copy["url"], "duplicate_of": original}


def passages(catalogue: Catalogue, urls: list[str]) -> tuple[list[Row], list[float]]:
    """With the share of each page's text that they make up."""
    one, other = (_text(catalogue, url) for url in urls)
    found = list(shared_passages(one, other))
    rows = [
        {
            "words": p.words,
            "at": p.start,
            "at_other": p.other_start,
            "passage": one[p.start : p.end],
        }
        for p in found
    ]
    size = sum(passage.end - passage.start for passage in found)
    return rows, [min(size / len(text), 1.0) for text in (one, other)]


def _text(catalogue: Catalogue, url: str) -> str:
    state = catalogue.state(canonical_key(url))
    if not (state and state["text"]):
        raise UserError(
            f"The job has no text of {url}. `webcrawl explain` tells what became of it."
        )
    return str(state["text"])
