"""The report on broken links, each with the pages that have it now."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from webcrawl.core import media_types
from webcrawl.core.database import scratch_database
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import FIXED_TRAP_RULES, Outcome, Reason, Role
from webcrawl.core.terminal import counted
from webcrawl.core.text_files import decode_file
from webcrawl.documents.read import assets_in, reparse
from webcrawl.options import values
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Row
from webcrawl.results.pages import archived_html, present_links, present_listings
from webcrawl.results.query import Query
from webcrawl.results.reports.answers import Answers
from webcrawl.results.reports.fragments import Fragments
from webcrawl.results.status import Status

_BROKEN, _INCOMPLETE = 1, 3  # These are the exit statuses of --fail.
_STYLES = """
    SELECT visits.* FROM urls JOIN visits ON visits.id = visit
    WHERE content_type = ? AND warc_file NOT NULL AND status = 200
"""
# These are warnings.
_HIDE_LINKS = ("login_wall", "seed_nofollow", "bot_challenge", "render_failed", "more_to_show")
_CUT_SHORT = (Reason.MAX_DEPTH, Reason.OFF_TOPIC, Reason.BARREN_HOST, Reason.BLOCKED)
_LINKS_LOST = (Reason.TOO_MANY_LINKS, Reason.UNREADABLE)
_NOT_ASKED_FOR = {
    "robots.txt": ((Reason.ROBOTS_TXT,), "--own"),
    "nofollow": ((Reason.REL_NOFOLLOW, Reason.NOFOLLOW), "--own"),
    "The address guard": ((Reason.PRIVATE_ADDRESS,), "WEBCRAWL_ALLOW_NETWORKS"),
    "Trap rules": ((Reason.TRAP, *FIXED_TRAP_RULES), "WEBCRAWL_NOT_TRAPS"),
    "The rules for links that act": ((Reason.ACTION,), "WEBCRAWL_NOT_ACTIONS"),
    "The rules for views": ((Reason.VIEW,), "--views"),
    "noindex": ((Reason.NOINDEX,), "--own"),
}
_OPTIONAL_CHECKS = {"check_links": "Outside links", "assets": "Images, styles and scripts"}


def report(
    query: Query, fail: bool, ignore: tuple[str, ...], ignore_file: Path | None, fragments: bool
) -> int:
    patterns = list(map(re.compile, [*ignore, *(_patterns(ignore_file) if ignore_file else ())]))
    status, answers = query.status(), Answers(query.catalogue)
    found = list(_broken_links(query, answers, fragments=fragments))
    rows = [row for row in found if not any(one.search(row["url"]) for one in patterns)]
    query.write(("problem", "status", "url"), rows, block="linked_from")

    ignored = f", and {len(found) - len(rows):,} ignored" if len(found) > len(rows) else ""
    cause = _why_incomplete(status)
    query.say(f"{counted(len(rows), 'broken link')}{' so far' if cause else ''}{ignored}.")
    if answers.unverified:
        query.say(f"{counted(answers.unverified, 'outside link')} would not answer a crawler.")
    for remark in _left_unchecked(status):
        query.say(remark)
    if cause:
        query.say(f"warning: this is incomplete: {cause}.")
    return (_BROKEN if rows else _INCOMPLETE if cause else 0) if fail else 0


def _patterns(path: Path) -> Iterator[str]:
    """Yield a file's patterns. A comment begins with `# `, so that a pattern can be `#fragment`."""
    try:
        lines = decode_file(path.read_bytes()).splitlines()
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            if line and not re.match(r"#(\s|$)", line):
                yield values.pattern(line)
        except ValueError as error:
            raise UserError(f"{path}, line {number}, cannot be used. {error}") from None


def _broken_links(query: Query, answers: Answers, *, fragments: bool) -> Iterator[Row]:
    """Yield the URLs that fail and are still linked to or are seeds, and then missing fragments."""
    job, catalogue = query.job, query.catalogue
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
        for asset in assets_in(
            visit["url"], *response_of(visit, job, catalogue), media_types.CSS
        ).links:
            note(visit["url"], asset.key)
    with scratch_database() as db:
        targets = Fragments(db, lambda key: answers.route_from(key).end)
        for visit, head, content in archived_html(query) if fragments or wants_assets else ():
            if wants_assets:
                for asset in assets_in(visit["url"], head, content, "text/html").links:
                    note(visit["url"], asset.key)
            if fragments:
                targets.add(visit, *reparse(visit["url"], head, content))
        seeds = {key for (key,) in catalogue.tuples("SELECT key FROM urls WHERE parent IS NULL")}
        for key in sorted(broken.keys() & {*sources, *seeds}):
            row = broken[key]
            yield _row(row["url"], row["problem"], row["status"], sorted(sources[key]))
        yield from (_row(url, "missing_fragment", None, pages) for url, pages in targets.missing())


def _row(url: str, problem: str, status: int | None, sources: list[str]) -> Row:
    return {"problem": problem, "status": status, "url": url, "linked_from": tuple(sources)}


def _why_incomplete(status: Status) -> str | None:
    """Return why the crawl may have missed a broken link, or None if it cannot have."""
    if not status.complete:
        return f"the crawl is not finished, with {status.queued:,} queued"
    workers = (worker for worker, _ in status.workers if worker.pages)
    if not all(status.manifest.holds_work_of(worker.name, worker.pages) for worker in workers):
        return "other workers hold some of the pages, so merge their directories"
    if not status.outcomes.keys() & {"stored", "noindex"}:
        return "no page could be fetched"
    if hiding := [one for one in status.warnings if one.name in _HIDE_LINKS]:
        return hiding[0].cause
    if flaw := next(filter(status.catalogue.flaws().get, _LINKS_LOST), None):
        return f"some pages were not read whole ({flaw})"
    cut = next((reason for reason in _CUT_SHORT if reason in status.refusals), None)
    return cut and f"some URLs were refused ({cut})"


def _left_unchecked(status: Status) -> Iterator[str]:
    """Yield a remark for each rule or option that kept links from being checked on purpose."""
    counts = Counter(status.refusals | {"noindex": status.outcomes.get(Outcome.NOINDEX, 0)})
    for rule, (reasons, remedy) in _NOT_ASKED_FOR.items():
        if count := sum(counts[reason] for reason in reasons):
            yield f"{rule} kept {counted(count, 'URL')} from being fully checked: see {remedy}."
    for option, what in _OPTIONAL_CHECKS.items():
        if not status.manifest.options.get(option):
            yield f"{what} were not checked: crawl with --{option.replace('_', '-')}."
