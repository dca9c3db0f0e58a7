"""The checks on sitemaps and feeds, and on what they list."""

import json
from collections.abc import Container, Iterator

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.documents.model import Listing
from webcrawl.documents.sitemaps import is_feed
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Catalogue
from webcrawl.results.audit.checks import Check, Finding
from webcrawl.results.audit.site import Site
from webcrawl.results.audit.targets import Targets
from webcrawl.results.pages import PRESENT
from webcrawl.results.query import Query

_LISTS = f"SELECT visits.* {PRESENT} AND listings NOT NULL AND warc_file NOT NULL"
# A crawl guesses at /sitemap.xml, so it is no fault if that is missing.
_UNREAD = """
    SELECT url, parent, coalesce(status, reason) FROM visits WHERE id IN (
        SELECT visit FROM urls WHERE role = 'sitemap' AND outcome IN ('failed', 'http_error')
        AND url NOT LIKE '%/sitemap.xml')
"""


def findings(
    query: Query, site: Site, targets: Targets, seeds: Container[str], *, is_whole: bool
) -> Iterator[Finding]:
    """Yield the findings. Orphans are sought only in a whole crawl, which has seen all links."""
    catalogue, listed = query.catalogue, dict[str, str]()
    for url, parent, cause in catalogue.tuples(_UNREAD):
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
            elif verdict and verdict.moved_to:
                yield Finding(Check.SITEMAP_REDIRECT, key, verdict.detail, visit["url"])
            elif fault := _fault_of(key, site, catalogue):
                yield Finding(fault[0], key, fault[1], visit["url"])
            elif not verdict and key not in seeds:
                listed[key] = visit["url"]
    for key in site.unlinked(listed) if is_whole else ():
        if (facts := site.facts_of(key)) and facts.is_listed:
            yield Finding(Check.ORPHAN, facts.url, "No page links to it.", listed[key])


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
