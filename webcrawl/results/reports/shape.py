"""The shape of a job's link graph, as rows."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from webcrawl.core.progress import Progress
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.results.graph_shape import PARTS, bow_tie, power_law
from webcrawl.results.link_graph import Graph
from webcrawl.results.pages import present_links
from webcrawl.results.reports.rank import degrees
from webcrawl.urls.resolve import host_of


def parts(graph: Graph) -> Iterator[Row]:
    places = bow_tie(graph.links)
    for number, part in enumerate(PARTS):
        members = np.flatnonzero(places == number)
        example = graph.names[members[0]] if len(members) else None
        share = len(members) / max(len(places), 1)
        yield {"part": part, "nodes": len(members), "share": share, "example": example}


def power_laws(graph: Graph) -> Iterator[Row]:
    for name, values in degrees(graph).items():
        law = power_law(values) or (None,) * 4
        yield {"of": name} | dict(
            zip(("exponent", "from_degree", "nodes", "distance"), law, strict=True)
        )


def distribution(graph: Graph, *, binned: bool) -> Iterator[Row]:
    """How many nodes have each degree, or each range up to the next power of two."""
    both = degrees(graph)
    size = max(int(values.max(initial=0)) for values in both.values()) + 1
    counts = {name: np.bincount(values, minlength=size) for name, values in both.items()}
    starts = [0, *(2**n for n in range((size - 1).bit_length()))] if binned else list(range(size))
    for start, end in zip(starts, [*starts[1:], size], strict=True):
        row = {name: int(count[start:end].sum()) for name, count in counts.items()}
        if any(row.values()):
            yield {"degree": start if end == start + 1 else f"{start} to {end - 1}", **row}


def links_between_hosts(catalogue: Catalogue, progress: Progress) -> list[Row]:
    """Whether or not their targets were fetched."""
    pairs: Counter[tuple[str, str]] = Counter()
    for done, (url, link) in enumerate(present_links(catalogue)):
        progress("reading links", done, done + 1)
        pairs[host_of(url), host_of(link.key)] += 1
    ranked = (pair for pair in pairs.most_common() if pair[0][0] != pair[0][1])
    return [{"links": n, "source": source, "target": target} for (source, target), n in ranked]
