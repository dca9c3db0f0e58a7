"""The report on clusters of duplicates, or on the passages that two pages share."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from webcrawl.core.errors import UserError
from webcrawl.core.terminal import counted
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.duplicates.passages import shared_passages
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.results.option_types import whole_url
from webcrawl.results.query import Query

_COPIES = """
    SELECT urls.url, urls.reason, urls.duplicate_of, similarity, signature
    FROM urls JOIN visits ON id = visit WHERE urls.duplicate_of NOT NULL ORDER BY 3, 1
"""
_SIGNATURE = "SELECT signature FROM urls JOIN visits ON id = visit WHERE urls.key = ?"


def report(query: Query, pair: tuple[str, str] | None) -> None:
    if pair:
        _report_passages(query, list(map(whole_url, pair)))
        return
    columns = ("cluster_size", "similarity", "reason", "url", "duplicate_of")
    query.write(columns, _clusters(query.catalogue))
    query.say(f"{counted(query.catalogue.outcomes().get('duplicate', 0), 'duplicate')}.")


def _clusters(catalogue: Catalogue) -> Iterator[Row]:
    """Yield a row for each duplicate, cluster by cluster."""
    for original, members in groupby(catalogue.select(_COPIES), itemgetter("duplicate_of")):
        [record] = next(catalogue.tuples(_SIGNATURE, catalogue.key_of(original)), [None])
        size = 1 + catalogue.count_duplicates(original)
        for copy in members:
            similarity = copy["similarity"]  # This is used if another worker has the original.
            if record and copy["signature"]:
                ours = Original.decode(copy["signature"]).signature
                similarity = Original.decode(record).signature.similarity(ours)
            measures = {"cluster_size": size, "similarity": similarity, "reason": copy["reason"]}
            yield {**measures, "url": copy["url"], "duplicate_of": original}


def _report_passages(query: Query, urls: list[str]) -> None:
    one, other = (_text(query.catalogue, url) for url in urls)
    rows: list[Row] = []
    for found in shared_passages(one, other):
        places = {"at": found.start, "at_other": found.other_start}
        rows.append({"words": found.words, **places, "passage": one[found.start : found.end]})
    query.write(("words", "at", "at_other"), rows, block="passage")
    size = sum(len(row["passage"]) for row in rows)
    first, second = (min(size / len(text), 1.0) for text in (one, other))
    shares = f"{first:.0%} of the first text and {second:.0%} of the second"
    query.say(f"{counted(len(rows), 'shared passage')}: {shares}.")


def _text(catalogue: Catalogue, url: str) -> str:
    state = catalogue.state(catalogue.key_of(url))
    if not (state and state["text"]):
        raise UserError(
            f"The job has no text of {url}. `webcrawl explain` tells what became of it."
        )
    return str(state["text"])
