"""Broken links, each with the pages that have it now."""

from collections import defaultdict
from collections.abc import Iterator

from webcrawl.core import media_types
from webcrawl.core.database import scratch_database
from webcrawl.core.outcomes import FIXED_TRAP_RULES, Outcome, Reason, Role
from webcrawl.core.progress import Progress
from webcrawl.documents.read import assets_in, reparse
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.results.pages import archived_html, present_links, present_listings
from webcrawl.results.reports.answers import Answers
from webcrawl.results.reports.fragments import Fragments
from webcrawl.results.status import Status

_STYLES = """
    SELECT visits.* FROM urls JOIN visits ON visits.id = visit
    WHERE content_type = ? AND warc_file NOT NULL AND status = 200
"""
_CUT_SHORT = (Reason.MAX_DEPTH, Reason.OFF_TOPIC, Reason.BARREN_HOST, Reason.BLOCKED)
_LINKS_LOST = (Reason.TOO_MANY_LINKS, Reason.RENDER_FAILED, Reason.UNREADABLE)
_NOT_ASKED_FOR = {
    "robots.txt": ((Reason.ROBOTS_TXT,), "--own"),
    "nofollow": ((Reason.REL_NOFOLLOW, Reason.NOFOLLOW), "--own"),
    "The address guard": ((Reason.PRIVATE_ADDRESS,), "WEBCRAWL_ALLOW_NETWORKS"),
    "Trap rules": ((Reason.TRAP, *FIXED_TRAP_RULES), "WEBCRAWL_NOT_TRAPS"),
}


def broken_links(
    job: Job, catalogue: Catalogue, answers: Answers, progress: Progress, *, fragments: bool
) -> Iterator[Row]:
    """A URL that nothing links to any more is no broken link, unless it is a seed."""
    broken, sources = {row["key"]: row for row in answers.broken()}, defaultdict(set)
    wants_assets = any(row["role"] == Role.ASSET for row in broken.values())

    def note(source: str, key: str) -> None:
        if key in broken:
            sources[key].add(source)

    for source, link in present_links(catalogue):
        note(source, link.key)
    for sitemap, listing in present_listings(catalogue):
        note(sitemap, listing.key)
    for visit in catalogue.select(_STYLES, media_types.CSS) if wants_assets else ():
        for asset in assets_in(visit["url"], *response_of(visit, job, catalogue), media_types.CSS):
            note(visit["url"], asset.key)
    with scratch_database() as db:
        places = Fragments(db, lambda key: answers.way_from(key).end)
        pages = archived_html(job, catalogue, progress) if fragments or wants_assets else ()
        for visit, head, content in pages:
            for asset in (
                assets_in(visit["url"], head, content, "text/html") if wants_assets else ()
            ):
                note(visit["url"], asset.key)
            if fragments:
                places.add(visit, *reparse(visit["url"], head, content))
        seeds = {
            row["key"] for row in catalogue.select("SELECT key FROM urls WHERE parent IS NULL")
        }
        for key in sorted(broken.keys() & {*sources, *seeds}):
            row = broken[key]
            yield _row(row["url"], row["problem"], row["status"], sorted(sources[key]))
        yield from (_row(url, "missing_fragment", None, pages) for url, pages in places.missing())


def _row(url: str, problem: str, status: int | None, sources: list[str]) -> Row:
    return {"problem": problem, "status": status, "url": url, "linked_from": tuple(sources)}


def why_incomplete(status: Status) -> str | None:
    """Why the crawl may have missed a broken link."""
    if not status.complete:
        return f"the crawl is not finished, with {status.queued:,} queued"
    if any(
        not status.manifest.holds_work_of(w.name, w.pages) for w, _ in status.workers if w.pages
    ):
        return "other workers hold some of the pages, so merge their directories"
    if not status.outcomes.keys() & {"stored", "noindex"}:
        return "no page could be fetched"
    if flaw := next((reason for reason in _LINKS_LOST if reason in status.flaws), None):
        return f"some pages were not read whole ({flaw})"
    cut = next((reason for reason in _CUT_SHORT if reason in status.refusals), None)
    return cut and f"some URLs were refused ({cut})"


def left_unchecked(status: Status) -> Iterator[tuple[str, int, str]]:
    """What the crawl left alone on purpose: the cause, how many URLs, and what overrules it."""
    for cause, (reasons, remedy) in _NOT_ASKED_FOR.items():
        if count := sum(status.refusals.get(reason, 0) for reason in reasons):
            yield cause, count, remedy
    if count := status.outcomes.get(Outcome.NOINDEX, 0):
        yield "noindex", count, "--own"
