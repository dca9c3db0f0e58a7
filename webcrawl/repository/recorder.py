"""Writing to a job: archive records first, and then the catalogue rows that point to them."""

import json
import shutil
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.core.times import iso_time
from webcrawl.documents.model import Link
from webcrawl.frontier.runs import Run
from webcrawl.policy.duplicates.index import Verdict
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.entry import Entry
from webcrawl.policy.revisits.history import History
from webcrawl.repository import originals
from webcrawl.repository.archive import Archive, Placement
from webcrawl.repository.catalogue import open_catalogue
from webcrawl.repository.job import Job
from webcrawl.repository.visit import Refusal, Visit, Yield
from webcrawl.urls.resolve import host_of, origin_of

_FROM_ENTRY = ("key", "url", "host", "role", "depth", "parent")
_FROM_VISIT = """outcome reason detail status content_type location canonical duplicate_of
    similarity relevance on_topic suspect supersedes title text language nofollow
    run change due""".split()
_FROM_PLACEMENT = ("payload_digest", "warc_file", "warc_offset", "warc_length")
_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


class Recorder:
    def __init__(self, job: Job, worker: str, warc_size: int, min_free_space: int) -> None:
        self._job = job
        self._min_free_space = min_free_space
        self._worker = worker
        self._db = open_catalogue(job.catalogue_path)
        self._archive = Archive(job.warc_dir, self._db, worker, warc_size)

    def write(
        self, visits: Sequence[Visit], refusals: Sequence[Refusal], items: Sequence[Yield]
    ) -> None:
        """Write a batch. It is all on the disk if this returns, and none counts if this raises."""
        self.check_space(sum(len(visit.exchange.body) for visit in visits if visit.exchange))
        captures = [(v.exchange, self._confirmed(v)) for v in visits if v.exchange]
        placements = iter(self._archive.write(captures))
        rows = [self._row(v, next(placements) if v.exchange else None) for v in visits]
        firsts = (v for v in visits if v.links and not v.entry.own_history)
        linking = [(v.entry.key, {link.key for link in v.links}) for v in firsts]
        with self._db.transaction():
            self._archive.commit()
            self._db.insert("refuse", [_refusal_row(refusal) for refusal in refusals])
            self._db.insert_named("visits", rows)
            self._db.insert("count_links", linked_hosts(linking))
            self._db.insert("yields", items)

    def _confirmed(self, visit: Visit) -> str | None:
        """Return the digest of the payload that a 304 stands for, if this directory holds it."""
        if visit.status != 304 or not (visit.history and visit.history.validators):
            return None
        sql = "SELECT payload_digest, past FROM urls JOIN visits ON id = visit WHERE urls.key = ?"
        for digest, history in self._db.execute(sql, visit.entry.key):
            theirs = history and History.of(json.loads(history)).validators
            if theirs and theirs.body == visit.history.validators.body:
                return str(digest)
        return None

    def orphans(self, urls: Sequence[str], keys: Sequence[str], measure: Similarity) -> list[str]:
        return originals.orphans(self._db, urls, keys, measure)

    def record_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        with self._db.transaction():
            originals.record_verdicts(self._db, verdicts)

    def record_run(self, run: Run) -> None:
        self._db.insert("runs", [(run.number, run.mode, iso_time(run.started))])

    def check_space(self, needed: int = 0) -> None:
        if (free := max(shutil.disk_usage(self._job.path).free - needed, 0)) < self._min_free_space:
            raise UserError(
                f"The disk that holds {self._job.path} is nearly full: {free / 1e6:,.0f} MB are "
                "to spare, which is less than WEBCRAWL_MIN_FREE_SPACE. The crawl is paused and "
                "nothing is lost: make room, and resume."
            )

    def record_progress(self, seconds: float, ending: str | None) -> None:
        self._db.execute("UPDATE progress SET seconds = ?, ending = ?", seconds, ending)

    def close(self) -> None:
        self._archive.close()
        self._db.close()

    def _row(self, visit: Visit, placement: Placement | None) -> dict[str, Any]:
        entry = visit.entry
        return {
            **{name: getattr(entry, name) for name in _FROM_ENTRY},
            **{name: getattr(visit, name) for name in _FROM_VISIT},
            **dict(zip(_FROM_PLACEMENT, placement or [None] * 4, strict=True)),
            "fetched_at": iso_time(visit.time),
            "worker": self._worker,
            "entry": _stored(entry),
            "revisit": entry.own_history is not None,
            "markup": visit.markup and zlib.compress(visit.markup.encode(errors="replace"), 1),
            "decisive": visit.is_decisive,
            "past": visit.history and _dumps(visit.history._replace(outline="")),
            "size": len(visit.exchange.body) if visit.exchange else 0,
            "links": _dumps([_link_record(link) for link in visit.links]),
            "listings": None if visit.listings is None else _dumps(visit.listings),
            "offers": _dumps(list(map(_stored, visit.offers))) if visit.offers else None,
            "fields": json.dumps(visit.fields) if visit.fields else None,
            "metadata": json.dumps(visit.metadata) if visit.metadata else None,
            "signature": visit.original.encode() if visit.original else None,
        }


def _link_record(link: Link) -> tuple[Any, ...]:
    """Return [url, text, nofollow, key, cue], without the last values that are the defaults."""
    if link.cue:
        return link.url, link.text, int(link.nofollow), link.key, link.cue
    if link.key != link.url:
        return link.url, link.text, int(link.nofollow), link.key
    return (link.url, link.text, 1) if link.nofollow else (link.url, link.text)


def _refusal_row(refusal: Refusal) -> tuple[Any, ...]:
    entry, reason, detail, outcome = refusal
    state = (entry.key, entry.url, entry.role, outcome, reason, detail, entry.depth, entry.parent)
    return *state, _stored(entry)


def _stored(entry: Entry) -> str:
    """Encode an entry for the catalogue, without its request, which may hold secrets."""
    if entry.request or entry.features or entry.history:
        features = entry.features and entry.features._replace(words="")
        entry = replace(entry, request=None, features=features, history=None)
    return entry.encode()


def linked_hosts(pages: Iterable[tuple[str, set[str]]]) -> list[tuple[str, int]]:
    """Count the links to each other host, given each page's key and the keys of its links."""
    hosts: Counter[str] = Counter()
    for key, links in pages:
        home = origin_of(key) + "/"
        hosts.update(host_of(link) for link in links if not link.startswith(home))
    return list(hosts.items())
