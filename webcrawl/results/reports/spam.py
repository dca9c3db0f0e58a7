"""The report on the pages that are suspected of spam, each with its evidence."""

from collections.abc import Mapping
from itertools import chain

from webcrawl.core.terminal import counted
from webcrawl.documents.read import reparse
from webcrawl.policy.spam.comments import posted_widely
from webcrawl.policy.spam.doorways import Templates
from webcrawl.policy.spam.farms import OFFER, link_schemes
from webcrawl.policy.spam.page import inspect
from webcrawl.policy.spam.scraping import fingerprints, scraped
from webcrawl.policy.spam.signs import Inspection, Kind, site_of
from webcrawl.policy.spam.sites import Page, advertises, names_institution, others_among, sites_of
from webcrawl.repository.catalogue import Row
from webcrawl.repository.links import unpack_links
from webcrawl.results.pages import archived_html
from webcrawl.results.query import Query
from webcrawl.results.reports.cloaking import check_sample, earlier_checks


def report(query: Query, cloaking: int | None) -> None:
    rows, examined = suspects(query)
    if cloaking:
        rows = _with_cloaked(rows, check_sample(query, [row["url"] for row in rows], cloaking))
    query.write(("kind", "url", "evidence"), rows)
    urls = {row["url"] for row in rows}
    query.say(f"Suspect: {len(urls):,} of {counted(examined, 'HTML page')}.")


def suspects(query: Query) -> tuple[list[Row], int]:
    """Return a row for each page and kind of spam, and the number of pages that were examined."""
    pages, prints, alone, commented, templates = [], [], [], [], Templates()
    for visit, head, content in archived_html(query):
        url, text = visit["url"], visit["text"] or ""
        inspection = inspect(url, *reparse(url, head, content))
        alone += [(url, sign) for sign in inspection.signs]
        commented += [(url, link) for link in inspection.comment_links]
        templates.add(url, visit["title"] or "", text, inspection.links)
        pages.append(_page(visit, content, inspection))
        prints.append(fingerprints(text))
    sites = sites_of(pages)
    together = (posted_widely(commented), templates.doorways(), scraped(pages, prints, sites))
    found: dict[tuple[str, Kind], str] = {}
    for url, sign in chain(alone, *together, link_schemes(sites)):
        found.setdefault((url, sign.kind), sign.evidence)
    rows = [{"url": url, "kind": kind, "evidence": found[url, kind]} for url, kind in found]
    return _with_cloaked(rows, earlier_checks(query.job)), len(pages)


def _with_cloaked(rows: list[Row], checked: Mapping[str, str]) -> list[Row]:
    """Add the results of cloaking checks, in which an honest URL has empty evidence, and sort."""
    rows = [row for row in rows if row["kind"] != Kind.CLOAKING or row["url"] not in checked]
    cloaked = (url for url in checked if checked[url])
    rows += [{"url": url, "kind": Kind.CLOAKING, "evidence": checked[url]} for url in cloaked]
    return sorted(rows, key=lambda row: (row["kind"], row["url"]))


def _page(visit: Row, content: bytes, inspection: Inspection) -> Page:
    site = site_of(visit["url"])
    found = () if visit["nofollow"] else unpack_links(visit["links"], visit["key"])
    followed = {link.key: link for link in found if not link.nofollow}
    away = [link for key, link in followed.items() if site_of(key) != site]
    title = visit["title"] or ""
    cited = [*inspection.links, *filter(None, [visit["canonical"]])]
    return Page(
        visit["url"],
        site,
        title,
        inspection.words,
        len(followed),
        others_among([link.key for link in away], site),
        frozenset(others_among(cited, site)),
        OFFER.search(f"{visit['title']} {visit['text']}") is not None,
        advertises(title, away),
        names_institution(title, content),
        any(sign.kind is not Kind.COMMENT_SPAM for sign in inspection.signs),
    )
