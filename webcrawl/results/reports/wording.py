"""Plain words for the codes and the column names that reports give to programs."""

from typing import Any

from webcrawl.core.outcomes import Reason

HEADINGS = {
    "in_degree": "Links in",
    "out_degree": "Links out",
    "degree": "Number of links",
    "pagerank": "PageRank",
    "hub": "As a hub",
    "authority": "As an authority",
    "nodes": "Pages",
    "of": "Measure",
    "from_degree": "From this many links",
    "distance": "Misfit",
    "bow_tie": "How pages connect",
    "degrees": "Links per page",
    "power_law": "Best-fitting curve",
    "case": "When",
    "freshness": "Share up to date",
    "age_hours": "Mean hours out of date",
    "hops": "Redirects in a row",
    "ends": "Ends as",
    "parent": "Found on",
    "cluster_size": "Copies in all",
    "duplicate_of": "Original",
    "http_error": "Error answers",
    "held": "Waiting because",
    "fetched_at": "When",
}
SHARES = ("share", "similarity", "freshness")  # These are shown as percentages.

_CODES = {
    **{reason.value: reason.meaning for reason in Reason},
    "http_error": "the server answered with an error",
    "exact_copy": "the same text",
    "near_duplicate": "nearly the same",
    "private_address": "its address is private",
    "soft_404": "the page says that it does not exist",
    "missing_fragment": "the page has no such #fragment",
}
_BY_COLUMN: dict[str, dict[str, str]] = {
    **dict.fromkeys(("reason", "problem", "held"), _CODES),
    "outcome": {"http_error": "an error"},
    "ends": {"http_error": "an error"},
    "case": {
        "now": "now",
        "as_set": "in the long run, as it is set",
        "for_target": "what 90% would take",
    },
    "of": {"in_degree": "links in", "out_degree": "links out"},
    "part": {
        "core": "the core, whose pages all lead to each other",
        "in": "lead to the core, with no way back",
        "out": "reached from the core, with no way back",
        "tendrils": "hang off those, and miss the core",
        "tubes": "lead past the core",
        "disconnected": "not connected to the core",
    },
    "order": {
        "bfs": "bfs: the nearest first",
        "dfs": "dfs: the deepest first",
        "backlinks": "backlinks: the most linked first",
        "larger-sites": "larger-sites: the longest queue first",
        "opic": "opic: by a running estimate of rank",
        "pagerank": "pagerank: by the PageRank so far",
    },
}


def in_words(column: str, value: Any) -> Any:
    if isinstance(value, str):
        return _BY_COLUMN.get(column, {}).get(value, value)
    is_share = column in SHARES or column.startswith("at_")
    return f"{value:.1%}" if is_share and isinstance(value, int | float) else value


def heading_of(column: str) -> str | None:
    if column.startswith("at_") and column.endswith("_percent"):
        return f"After {column.split('_')[1]}% of pages"
    return HEADINGS.get(column)
