"""The catalogue's queries for what a crawl may lack, on which warnings and retries rest."""

import json
from collections.abc import Iterator, Sequence

from webcrawl.core.outcomes import Reason
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.visit import NEEDS_SCRIPTS

# Each condition here is that of an index, which SQLite uses only if the words are the same.
_IMPERFECT = f"""
    SELECT id, key, url, host, role, outcome, reason, detail, status, depth, revisit, fetched_at
    FROM visits AS this WHERE role IN ('page', 'sitemap', 'asset') AND id IN (
        SELECT id FROM visits WHERE outcome = 'failed'
            OR (outcome = 'http_error' AND role NOT IN ('robots', 'sitemap'))
        UNION SELECT visit FROM urls WHERE role = 'sitemap'
            AND outcome IN ('failed', 'http_error') AND url NOT LIKE '%/sitemap.xml'
        UNION SELECT visit FROM urls WHERE visit NOT NULL AND (detail = '{NEEDS_SCRIPTS}'
            OR (outcome = 'stored' AND reason NOT NULL))
    ) AND NOT EXISTS (
        SELECT 1 FROM visits WHERE key = this.key AND fetched_at > this.fetched_at
            AND role != 'check' AND (outcome != 'confirmed' OR this.revisit AND NOT this.decisive)
    )
"""
_ORIGIN = "substr(key, 1, instr(substr(key, 9), '/') + 7)"
_REFUSED = f"""
    SELECT min(url) AS url, count(*) AS urls FROM urls
    WHERE outcome = 'refused' AND reason NOT IN ('out_of_scope', 'max_depth', 'view', 'action')
        AND reason IN (SELECT value FROM json_each(?)) AND role = 'page'
    GROUP BY {_ORIGIN}
"""
_UNKNOWN_POSTS = """
    SELECT url, parent, EXISTS (
        SELECT 1 FROM urls
        WHERE key > this.key || iif(instr(this.key, '?'), '&', '?') || '~request='
            AND key < this.key || iif(instr(this.key, '?'), '&', '?') || '~request>'
    ) AS was_sent FROM urls AS this
    WHERE outcome = 'refused' AND reason NOT IN ('out_of_scope', 'max_depth', 'view', 'action')
        AND reason = 'unknown_post'
"""
_MERGED = f"""
    SELECT min(url) AS url, sum(iif(copies > ?1, copies, near)) AS urls FROM (
        SELECT min(key) AS key, min(url) AS url, count(*) AS copies,
            sum(reason = 'near_duplicate') AS near
        FROM urls WHERE duplicate_of IS NOT NULL GROUP BY duplicate_of
    ) WHERE copies > ?1 OR near GROUP BY {_ORIGIN}
"""


def imperfect_visits(catalogue: Catalogue) -> Iterator[Row]:
    """Yield the visits that failed or have a remark, unless a later one has done better."""
    return catalogue.select(_IMPERFECT)


def cut_below(catalogue: Catalogue, size: float) -> Iterator[Row]:
    """Yield the visits of the pages whose bodies were cut at less than this size."""
    cut = (v for v in imperfect_visits(catalogue) if v["reason"] == Reason.BODY_TOO_LARGE)
    return (visit for one in cut if (visit := catalogue.visit(one["id"]))["size"] < size)


def refused_by_origin(catalogue: Catalogue, reasons: Sequence[Reason]) -> Iterator[Row]:
    """Yield the number of `urls` refused for these reasons at each origin, and one `url`."""
    return catalogue.select(_REFUSED, json.dumps(reasons))


def unknown_posts(catalogue: Catalogue) -> Iterator[Row]:
    """Yield the `url` and `parent` of each, and whether any POST to that URL `was_sent`."""
    return catalogue.select(_UNKNOWN_POSTS)


def merged_by_origin(catalogue: Catalogue, most_aliases: int) -> Iterator[Row]:
    """Yield the same of duplicates, without exact copies of which a page has only a few."""
    return catalogue.select(_MERGED, most_aliases)
