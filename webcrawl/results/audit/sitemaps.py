"""The checks on sitemaps and feeds, and on what they list."""

import json
import re
from collections.abc import Container, Iterator

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.documents.model import Listing
from webcrawl.documents.sitemaps import is_feed
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Catalogue
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.site import Site
from webcrawl.results.audit.targets import Targets, site_of
from webcrawl.results.pages import PRESENT
from webcrawl.results.query import Query
from webcrawl.urls.resolve import target_of

_LISTS = f"SELECT visits.* {PRESENT} AND listings NOT NULL AND warc_file NOT NULL"
_UNREAD = """
    SELECT url, parent, coalesce(status, reason) FROM visits WHERE id IN (
        SELECT visit FROM urls WHERE role = 'sitemap' AND outcome IN ('failed', 'http_error'))
"""
_ROBOTS = (
    "SELECT * FROM visits WHERE key = ? AND status = 200 AND warc_file NOT NULL ORDER BY id DESC"
)


def findings(
    query: Query, site: Site, targets: Targets, seeds: Container[str], *, is_whole: bool
) -> Iterator[Finding]:
    """Yield the findings. Orphans are sought only in a whole crawl, which has seen all links."""
    catalogue, listed = query.catalogue, dict[str, str]()
    for url, parent, cause in catalogue.tuples(_UNREAD):
        if not _was_guessed(url, parent, query):
            yield Finding(Check.SITEMAP_BROKEN, url, f"It could not be got: {cause}.", parent or "")
    for visit in catalogue.select(_LISTS):
        is_of_feed = is_feed(response_of(visit, query.job, catalogue)[1])
        for listing in (Listing(*fields) for fields in json.loads(visit["listings"])):
            key, verdict = listing.key, targets.verdicts.get(listing.key)
            if listing.is_sitemap:
                continue
            if verdict and verdict.is_broken:
                check = Check.BROKEN_LINK if is_of_feed else Check.SITEMAP_DEAD
                yield Finding(check, key, verdict.detail, visit["url"])
            elif is_of_feed:
                continue
            elif (other := site_of(key)) not in targets.sites:
                yield Finding(Check.SITEMAP_OTHER_SITE, key, f"{visit['url']} lists it at {other}.")
            elif verdict and verdict.moved_to:
                yield Finding(Check.SITEMAP_REDIRECT, key, verdict.detail, visit["url"])
            elif fault := _fault_of(key, site, catalogue):
                yield Finding(fault[0], key, fault[1], visit["url"])
            elif not verdict and key not in seeds:
                listed[key] = visit["url"]
    for key in site.unlinked(listed) if is_whole else ():
        if (facts := site.facts_of(key)) and facts.is_listed:
            yield Finding(Check.ORPHAN, facts.url, "No page links to it.", listed[key])


def _was_guessed(url: str, parent: str | None, query: Query) -> bool:
    """Return whether a sitemap is the one that every crawl tries, and that nothing has named."""
    if target_of(url) != "/sitemap.xml" or not parent:
        return False
    if target_of(parent) not in ("/robots.txt", "/sitemap.xml"):  # The guess may have redirected.
        return False
    robots = next(query.catalogue.select(_ROBOTS, parent), None)
    content = response_of(robots, query.job, query.catalogue)[1] if robots else b""
    return not re.search(rb"(?im)^\s*sitemap\s*:\s*(\S*//[^/]+)?/sitemap\.xml\s*$", content)


def _fault_of(key: str, site: Site, catalogue: Catalogue) -> tuple[Check, str] | None:
    if (facts := site.facts_of(key)) is None:
        state = catalogue.state(key)
        if state and (state["outcome"], state["reason"]) == (Outcome.REFUSED, Reason.ROBOTS_TXT):
            return Check.SITEMAP_NOINDEX, "robots.txt forbids it."
    elif facts.is_noindex:
        return Check.SITEMAP_NOINDEX, "It says noindex."
    elif facts.canonical:
        return Check.SITEMAP_NOT_CANONICAL, f"Its canonical URL is {facts.canonical}"
    return None
