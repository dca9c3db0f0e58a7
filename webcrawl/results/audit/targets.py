"""What is amiss with each URL that pages lead to. Only the URLs with something amiss are held."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.core.terminal import size
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.visit import SOFT_404, WANTS_LOGIN
from webcrawl.results.audit import soft_404
from webcrawl.results.audit.checks import HEAVIEST_IMAGE, Check
from webcrawl.results.pages import PRESENT
from webcrawl.results.reports.answers import Answers, Route
from webcrawl.urls.resolve import authority_of, host_of, target_of, without_www

_SHORT_PAGES = f"""
    SELECT urls.key, title, text {PRESENT} AND urls.role = 'page' AND status = 200
    AND content_type LIKE '%html%' AND typeof(text) != 'blob' AND coalesce(length(text), 0) <= ?
"""
_HEAVY_IMAGES = f"SELECT urls.key, size {PRESENT} AND content_type LIKE 'image/%' AND size > ?"
_WRONG_FILES = f"""
    SELECT urls.key, size = 0 {PRESENT} AND urls.role = 'asset' AND status = 200
    AND warc_file NOT NULL AND iif(size, content_type = 'text/html', content_type LIKE 'image/%')
"""
_FETCHED = "SELECT key FROM urls WHERE role = 'page' AND visit NOT NULL"
_FORBIDDING = (401, 403)
# Firewalls, paywalls and rate limiters answer a crawler with these.
_OF_GATEKEEPERS = (*_FORBIDDING, 402, 405, 406, 407, 418, 429, 451, 503, 999)
_NO_VERDICT = (
    *(Reason.BOT_CHALLENGE, Reason.LOGIN_WALL, Reason.BAD_SPELL, Reason.HOST_FAILING),
    *(Reason.PROXY_ERROR, Reason.INTERNAL_ERROR, Reason.BODY_LOST),
)
# The system says these when it gets no answer from a name server, or has no route. A name that does
# not exist and a port that is closed have other words.
_OFFLINE = re.compile("temporary failure|try again|unreachable|no answer", re.IGNORECASE)
_NEVER_PUBLIC = (".invalid", ".test", ".example")  # RFC 6761 reserves these names.
_PERMANENT = (301, 308)


class Verdict(NamedTuple):
    """What a link to a URL would be reported as."""

    check: Check
    detail: str
    moved_to: str | None = None  # This is the key at the end of its redirects, if it works.

    @property
    def is_broken(self) -> bool:
        return self.check in (Check.BROKEN_LINK, Check.REDIRECT_LOOP)


def site_of(url: str) -> str:
    return without_www(authority_of(url))


class Targets(NamedTuple):
    sites: set[str]  # The crawl has fetched pages of these.
    soft_404s: set[str]
    verdicts: dict[str, Verdict]
    heavy_images: dict[str, str]  # Each key has a sentence on its size.
    wrong_files: dict[str, str]  # These answer 200 with what no image, script or style can be.
    unseen: dict[str, str]  # The site's own pages that gave no verdict have a sentence on why.

    def end_of(self, key: str) -> str:
        return ((verdict := self.verdicts.get(key)) and verdict.moved_to) or key


def targets_of(catalogue: Catalogue) -> Targets:
    answers, sites = Answers(catalogue), {site_of(key) for (key,) in catalogue.tuples(_FETCHED)}
    missing = {key for key, row in answers.errors.items() if row["detail"] == SOFT_404}
    for key, title, text in catalogue.tuples(_SHORT_PAGES, soft_404.LONGEST):
        if soft_404.says_it_is_missing(title or "", text or ""):
            missing.add(key)
    rules = _Rules(answers, sites, missing)
    keys = {*answers.redirects, *answers.errors, *answers.turned_away, *missing}
    verdicts = {key: verdict for key in keys if (verdict := rules.verdict_on(key))}
    heavy = catalogue.tuples(_HEAVY_IMAGES, HEAVIEST_IMAGE)
    unseen = {
        key: verdict.detail
        for key, answer in answers.errors.items()
        if answer["role"] == Role.PAGE and (verdict := verdicts.get(key))
        if verdict.check is Check.COULD_NOT_CHECK
    }
    wrong = {
        key: "It answers 200, but is empty." if is_empty else "It answers 200, but with a web page."
        for key, is_empty in catalogue.tuples(_WRONG_FILES)
        if site_of(key) in sites  # Other sites' counters answer so on purpose.
    }
    sizes = {key: f"It has {size(count)}." for key, count in heavy}
    return Targets(sites, missing, verdicts, sizes, wrong, unseen)


@dataclass
class _Rules:
    answers: Answers
    sites: set[str]
    soft_404s: set[str]

    def verdict_on(self, key: str) -> Verdict | None:
        answers = self.answers
        route, first = answers.route_from(key), answers.redirects.get(key)
        way = " → ".join(route.urls[:10])
        if route.is_loop:
            if site_of(key) not in self.sites:  # Such loops often test for cookies or scripts.
                return Verdict(Check.COULD_NOT_CHECK, "It keeps redirecting a crawler.")
            return Verdict(Check.REDIRECT_LOOP, f"Its redirects do not end: {way}")
        if any(hop["detail"] == WANTS_LOGIN for hop in answers.hops_from(key)):
            return Verdict(Check.COULD_NOT_CHECK, "It leads to a login page.")
        if fault := self._fault_at(route):
            start = f"It redirects to {route.urls[-1]}, which" if first else "It"
            return Verdict(fault.check, f"{start} {fault.detail}.")
        if first is None:
            return None
        is_permanent = first["status"] in _PERMANENT
        if site_of(key) not in self.sites:
            check = Check.OUTSIDE_REDIRECT if is_permanent else Check.TEMPORARY_REDIRECT
        elif len(route.urls) > 1:
            return Verdict(Check.REDIRECT_CHAIN, f"It redirects in turn to {way}", route.end)
        else:
            check = Check.LINK_TO_REDIRECT if is_permanent else Check.TEMPORARY_REDIRECT
        return Verdict(check, f"It redirects ({first['status']}) to {route.urls[-1]}", route.end)

    def _fault_at(self, route: Route) -> Verdict | None:
        """Return what is wrong at the end of a route. Its detail lacks a subject."""
        key = route.end
        if key in self.soft_404s:
            is_meant = not route.urls and soft_404.is_named_for_errors(target_of(key))
            detail = "answers 200, but says that it does not exist (a soft 404)"
            return None if is_meant else Verdict(Check.BROKEN_LINK, detail)
        answer = self.answers.errors.get(key) or self.answers.turned_away.get(key)
        return Verdict(self._check_for(answer), _in_words(answer)) if answer else None

    def _check_for(self, answer: Row) -> Check:
        reason, status = answer["reason"], answer["status"]
        is_outside = site_of(answer["key"]) not in self.sites and answer["role"] != Role.PAGE
        if reason == Reason.PRIVATE_ADDRESS:
            return Check.PRIVATE_LINK
        if reason in _NO_VERDICT or answer["outcome"] == Outcome.REFUSED or status == 429:
            return Check.COULD_NOT_CHECK
        if not is_outside:
            return Check.FORBIDDEN_LINK if status in _FORBIDDING else Check.BROKEN_LINK
        is_silent = reason in (Reason.TIMEOUT, Reason.DISCONNECTED) or (
            _OFFLINE.search(answer["detail"] or "")
            and not host_of(answer["key"]).endswith(_NEVER_PUBLIC)
        )
        return (
            Check.COULD_NOT_CHECK if is_silent or status in _OF_GATEKEEPERS else Check.BROKEN_LINK
        )


def _in_words(answer: Row) -> str:
    if answer["outcome"] == Outcome.HTTP_ERROR and answer["reason"] != Reason.BOT_CHALLENGE:
        return f"answers {answer['status']}"
    verb = "was not asked for" if answer["outcome"] == Outcome.REFUSED else "failed"
    return f"{verb}: {Reason(answer['reason']).meaning}"
