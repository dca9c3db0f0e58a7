"""The counts of how often each result was opened. Unlike the index, they cannot be made again."""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from webcrawl.core.database import Database
from webcrawl.repository.catalogue import Row
from webcrawl.repository.job import Job
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of

_AMONG = "IN (SELECT value FROM json_each(?))"
_MOST_VISITED = """(SELECT *, sum(count) OVER (PARTITION BY host) AS n FROM clicks
    ORDER BY n DESC, host, count DESC, url LIMIT ?)"""


def count_click(job: Job, url: str) -> int:
    """Count one opening of a result, and return the page's new count."""
    with closing(Database(job.clicks_path, durable=True)) as db:
        db.create(__package__, "clicks.sql")
        sql = "INSERT INTO clicks VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1"
        db.execute(sql, key := canonical_key(url), url, host_of(url))
        return int(db.value("SELECT count FROM clicks WHERE key = ?", key))


def clicks_on(job: Job, keys: Sequence[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Return the counts of these pages by key, and those of their sites by host."""
    hosts = json.dumps(list(set(map(host_of, keys))))
    pages = _rows(job, "key, count", f"clicks WHERE key {_AMONG}", json.dumps(keys))
    sites = f"(SELECT host, sum(count) AS n FROM clicks WHERE host {_AMONG} GROUP BY host)"
    return dict(map(tuple, pages)), dict(map(tuple, _rows(job, "host, n", sites, hosts)))


def visited_sites(job: Job, most: int = 2000) -> list[Row]:
    """Return the sites, each with its pages. The most visited of both come first."""
    sites: dict[str, Row] = {}
    for host, total, url, count in _rows(job, "host, n, url, count", _MOST_VISITED, most):
        site = sites.setdefault(host, {"host": host, "visits": total, "pages": []})
        site["pages"].append({"url": url, "visits": count})
    return list(sites.values())


def _rows(job: Job, columns: str, source: str, *arguments: object) -> list[list[Any]]:
    if not job.clicks_path.exists():
        return []
    with closing(Database(job.clicks_path)) as db:
        db.create(__package__, "clicks.sql")
        return db.rows(columns, source, *arguments)
