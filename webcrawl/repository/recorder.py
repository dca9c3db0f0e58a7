"""Writing to a job: archive records first, and then the catalogue rows that point to them."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from webcrawl.documents.model import Link
from webcrawl.repository.archive import Archive, Placement
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.visit import Refusal, Visit, iso_time
from webcrawl.urls.resolve import host_of, origin_of

_VISITS = """visits (
    key, fetched_at, worker, url, role, outcome, reason, detail, depth, parent, status,
    content_type, location, canonical, duplicate_of, similarity, supersedes,
    payload_digest, warc_file, warc_offset, warc_length, title, text, links, listings
)"""
_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


class Recorder:
    def __init__(self, job: Job, worker: str, warc_size: int) -> None:
        self._worker = worker
        self._db = open_catalogue(job.catalogue_path)
        self._archive = Archive(job.warc_dir, self._db, worker, warc_size)

    def write(self, visits: Sequence[Visit], refusals: Sequence[Refusal]) -> None:
        """All of it is on the disk when this returns, and none of it counts if this raises."""
        placements = iter(self._archive.write([v.exchange for v in visits if v.exchange]))
        rows = [self._row(v, next(placements) if v.exchange else None) for v in visits]
        with self._db.transaction():
            self._archive.commit()
            self._db.insert("refuse", [_refusal_row(refusal) for refusal in refusals])
            self._db.insert(_VISITS, rows)
            self._db.insert("count_links", list(_linked_hosts([*visits, *refusals]).items()))

    def note_progress(self, seconds: float, ending: str | None) -> None:
        self._db.execute("UPDATE progress SET seconds = ?, ending = ?", seconds, ending)

    def close(self) -> None:
        self._archive.close()
        self._db.close()

    def _row(self, visit: Visit, placement: Placement | None) -> tuple[Any, ...]:
        entry = visit.entry
        return (
            *(entry.key, iso_time(visit.time), self._worker, entry.url, entry.role),
            *(visit.outcome, visit.reason, visit.detail, entry.depth, entry.parent, visit.status),
            *(visit.content_type, visit.location, visit.canonical),
            *(visit.duplicate_of, visit.similarity, visit.supersedes),
            *(placement or (None, None, None, None)),
            *(visit.title, visit.text, _dumps([_link_record(link) for link in visit.links])),
            None if visit.listings is None else _dumps(visit.listings),
        )


def _link_record(link: Link) -> tuple[Any, ...]:
    """[url, text, nofollow, key], cut short where the rest is as usual."""
    if link.key != link.url:
        return link.url, link.text, int(link.nofollow), link.key
    return (link.url, link.text, 1) if link.nofollow else (link.url, link.text)


def _refusal_row(refusal: Refusal) -> tuple[Any, ...]:
    entry, reason, detail, outcome, _ = refusal
    return entry.key, entry.url, entry.role, outcome, reason, detail, entry.depth, entry.parent


def _linked_hosts(visits: Sequence[Visit | Refusal]) -> Counter[str]:
    hosts: Counter[str] = Counter()
    for visit in visits:
        if not visit.links:
            continue
        home = origin_of(visit.entry.key) + "/"
        hosts.update(
            map(host_of, {link.key for link in visit.links if not link.key.startswith(home)})
        )
    return hosts
