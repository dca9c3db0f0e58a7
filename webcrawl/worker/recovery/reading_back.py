"""Reading into a catalogue the records that it lacks.

A record does not say how its URL was found. But the records are read in about the order of their
commits, so the links of the earlier ones give the role, the depth and the parent of the later ones.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from webcrawl.core.database import Database
from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import found_in_links, listed
from webcrawl.policy.revisits.history import History
from webcrawl.repository.archive import Placement, is_shareable
from webcrawl.repository.bodies import VISIT_OF_RECORD
from webcrawl.repository.captures import Capture, captures, captures_in_order
from webcrawl.repository.job import Job
from webcrawl.repository.rows import insert_refusals, insert_visits
from webcrawl.repository.visit import Refusal, Visit
from webcrawl.repository.warc import Body
from webcrawl.urls.canonical import keys_of
from webcrawl.urls.resolve import origin_of, target_of
from webcrawl.worker.recovery.visits import Replay

_EARLIER = "SELECT past FROM visits WHERE key = ? AND (role = 'asset') = ? ORDER BY id DESC"
_PAYLOAD = f"SELECT warc_file, warc_offset FROM ({VISIT_OF_RECORD})"


class Leads:
    """The first entry that led to each URL. There may be too many for the memory."""

    def __init__(self, scratch: Database) -> None:
        self._db = scratch
        scratch.execute("CREATE TABLE leads (key TEXT PRIMARY KEY ON CONFLICT IGNORE, entry TEXT)")

    def add(self, entries: Iterable[Entry]) -> None:
        # The key of a robots.txt is that of its subject, wherever it has been redirected to.
        self._db.insert("leads", [(e.url if e.subject else e.key, e.encode()) for e in entries])

    def entry_for(self, url: str) -> Entry | None:
        if target_of(url) == "/robots.txt":
            return Entry.of(url, role=Role.ROBOTS, subject=origin_of(url))
        sql = "SELECT entry FROM leads WHERE key = ?"
        stored = next(filter(None, (self._db.value(sql, key) for key in keys_of(url))), None)
        return replace(Entry.decode(stored), url=url) if stored else None


class ReadingBack:
    def __init__(self, job: Job, db: Database, replay: Replay, leads: Leads) -> None:
        self._job = job
        self._worker = job.manifest().worker
        self._db = db
        self._replay = replay
        self._leads = leads

    async def run(self, starts: Mapping[Path, int]) -> int:
        """Read each file from its offset on, and return the number of visits that were added.

        A URL to which nothing has led yet waits until the end, since its parent may come later.
        """
        count, waiting, deferred = 0, set[str](), list[Placement]()
        for capture in captures_in_order(starts):
            name = capture.placement.file
            self._db.execute("REPLACE INTO warc_files VALUES (?, ?)", name, capture.end)
            count += 1
            deferred += await self._unless_added(capture, waiting)
        while deferred:  # Each that is added may lead to others, or hold their body.
            earlier, waiting, deferred = deferred, set(), []
            for capture in map(self._capture_at, earlier):
                deferred += await self._unless_added(capture, waiting)
            if len(deferred) == len(earlier):
                break
        for capture in map(self._capture_at, deferred):
            entry = self._leads.entry_for(url := capture.exchange.url) or Entry.of(url, depth=1)
            await self._add(entry, capture, must=True)
        return count

    async def _unless_added(self, capture: Capture, waiting: set[str]) -> list[Placement]:
        """Record a capture, or else return its place, and have its URL's later ones wait too."""
        url = capture.exchange.url
        entry = None if url in waiting else self._leads.entry_for(url)
        if entry and await self._add(entry, capture, must=False):
            return []
        waiting.add(url)
        return [capture.placement]

    def _capture_at(self, place: Placement) -> Capture:
        return next(captures(self._job.warc_dir / place.file, place.offset))

    async def _add(self, entry: Entry, capture: Capture, *, must: bool) -> bool:
        """Record a capture, unless it refers to a body that is not read yet and it may wait."""
        exchange, placement, fields = capture.exchange, capture.placement, capture.fields
        is_revisit, status = fields["WARC-Type"] == "revisit", exchange.head.status
        body = self._payload_of(fields) if is_revisit and status != 304 else exchange.body
        if body is None and not must:
            return False
        if past := self._db.value(_EARLIER, entry.key, entry.role is Role.ASSET):
            entry = replace(entry, history=History.of(json.loads(past)), chain=())
        visit, assets = await self._replay.visit(entry, replace(exchange, body=body or b""))
        if body is None or (status == 304 and not past):  # `retry` fetches such a page again.
            visit = Visit(entry, visit.time, Outcome.FAILED, Reason.BODY_LOST, run=visit.run)
        insert_visits(self._db, [(visit, placement)], self._worker)
        if not is_revisit and is_shareable(exchange):
            details = (exchange.url, fields["WARC-Date"], fields["WARC-Record-ID"])
            known = Body(fields["WARC-Payload-Digest"], *details)
            self._db.execute("INSERT OR IGNORE INTO bodies VALUES (?, ?, ?, ?)", *known)
        self._follow([*_leads_of(visit), *assets])
        return True

    def _payload_of(self, fields: dict[str, str]) -> bytes | None:
        url, date = fields["WARC-Refers-To-Target-URI"], fields["WARC-Refers-To-Date"]
        for key in keys_of(url):
            for name, offset in self._db.execute(_PAYLOAD, key, date):
                if name and (path := self._job.warc_dir / name).exists():
                    return next((one.exchange.body for one in captures(path, offset)), None)
        return None

    def _follow(self, leads: list[Entry]) -> None:
        judged = [(lead, self._replay.admission.refusal(lead)) for lead in leads]
        self._leads.add(lead for lead, reason in judged if not reason)
        insert_refusals(self._db, (Refusal(lead, reason) for lead, reason in judged if reason))


def _leads_of(visit: Visit) -> list[Entry]:
    entry = visit.entry
    if visit.listings is not None and entry.role is not Role.ASSET:
        return [listed(entry, listing) for listing in visit.listings]
    links = visit.links if entry.role is Role.PAGE else ()
    found = found_in_links(entry, links, page_says_nofollow=visit.nofollow)
    return [*visit.offers, *(one.entry for one in found)]
