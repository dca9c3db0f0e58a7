"""What a crawl has not seen of its site, for the commands that call a site clean."""

from collections import Counter
from collections.abc import Iterator

from webcrawl.core.outcomes import FIXED_TRAP_RULES, Outcome, Reason
from webcrawl.core.terminal import counted
from webcrawl.results.status import Status

FAULTY, INCOMPLETE = 1, 3  # These are exit statuses.

# These are warnings.
_HIDE_LINKS = (
    "login_wall",
    "seed_nofollow",
    "bot_challenge",
    "render_failed",
    "more_to_show",
)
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


def why_incomplete(status: Status) -> str | None:
    """Return why the crawl may have missed a fault, or None if it cannot have."""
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


def left_unchecked(status: Status) -> Iterator[str]:
    """Yield a remark for each rule or option that kept links from being checked on purpose."""
    counts = Counter(status.refusals | {"noindex": status.outcomes.get(Outcome.NOINDEX, 0)})
    for rule, (reasons, remedy) in _NOT_ASKED_FOR.items():
        if count := sum(counts[reason] for reason in reasons):
            yield f"{rule} kept {counted(count, 'URL')} from being fully checked: see {remedy}."
    for option, what in _OPTIONAL_CHECKS.items():
        if not status.manifest.options.get(option):
            yield f"{what} were not checked: crawl with --{option.replace('_', '-')}."
