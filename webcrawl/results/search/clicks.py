"""The counts of how often each result was opened. Unlike the index, they cannot be made again."""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from webcrawl.core.database import Database
from webcrawl.repository.catalogue import Row
from webcrawl.repository.job import Job
from webcrawl.repository.reading import open_untouched
from webcrawl.urls.resolve import host_of
from webcrawl.urls.session_ids import key_alone

_AMONG = "IN (SELECT value FROM json_each(?))"
_MOST_VISITED = """
    SELECT host, sum(count) OVER (PARTITION BY host) AS total, url, count FROM clicks
    ORDER BY total DESC, host, count DESC, url
"""


def count_click(job: Job, url: str) -> int:
    """Count one opening of a result, and return the page's new count."""
    with closing(Database(job.clicks_path, durable=True)) as db:
        db.create(__package__, "clicks.sql")
        sql = "INSERT INTO clicks VALUES (?, ?, ?, 1)"
        sql += " ON CONFLICT (key) DO UPDATE SET count = count + 1"
        db.execute(sql, key := key_alone(url), url, host_of(url))
        return int(db.value("SELECT count FROM clicks WHERE key = ?", key))


def clicks_on(job: Job, keys: Sequence[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Return the counts of these pages by key, and those of their sites by host."""
    pages = f"SELECT key, count FROM clicks WHERE key {_AMONG}"
    sites = f"SELECT host, sum(count) FROM clicks WHERE host {_AMONG} GROUP BY host"
    hosts = list(set(map(host_of, keys)))
    return dict(_rows(job, pages, json.dumps(keys))), dict(_rows(job, sites, json.dumps(hosts)))


def visited_sites(job: Job) -> list[Row]:
    """Return the sites, each with its pages. The most visited of both come first."""
    sites: dict[str, Row] = {}
    for host, total, url, count in _rows(job, _MOST_VISITED):
        site = sites.setdefault(host, {"host": host, "visits": total, "pages": []})
        site["pages"].append({"url": url, "visits": count})
    return list(sites.values())


def _rows(job: Job, sql: str, *arguments: object) -> list[Any]:
    if not job.clicks_path.exists():
        return []
    with closing(open_untouched(job.clicks_path)) as db:
        db.create(__package__, "clicks.sql")
        return db.execute(sql, *arguments).fetchall()
