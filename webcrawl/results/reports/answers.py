"""How each URL last answered, and where redirects lead.

Only redirects and errors are kept in memory.
"""

from collections.abc import Iterator
from typing import NamedTuple

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.visit import SOFT_404
from webcrawl.urls.redirects import follow
from webcrawl.urls.session_ids import key_alone

# A URL's state ignores a revisit that failed, and this query does not.
_LAST = """
    SELECT * FROM (
        SELECT key, url, role, outcome, status, reason, detail, location, depth, max(fetched_at)
        FROM visits WHERE role IN ('page', 'asset', 'check') GROUP BY key
    ) WHERE outcome IN ('redirect', 'http_error', 'failed') OR detail = ?
        OR (role, outcome) = ('check', 'refused')
"""
_NEVER_REACHED = "SELECT *, NULL AS status FROM urls WHERE visit IS NULL AND outcome = 'failed'"
_EARLIER_TARGET = "SELECT location FROM visits WHERE key = ? AND location NOT NULL ORDER BY id DESC"
_TURNED_AWAY = (401, 403, 429, 999)


class Route(NamedTuple):
    """The redirects that a URL leads through."""

    urls: list[str]  # These are the targets, in order.
    end: str  # This is the key of the last URL.
    is_loop: bool


class Answers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.redirects: dict[str, Row] = {}
        self.errors: dict[str, Row] = {row["key"]: row for row in catalogue.select(_NEVER_REACHED)}
        self.turned_away: dict[str, Row] = {}  # These outside links' servers refused a crawler.
        for row in catalogue.select(_LAST, SOFT_404):
            if row["reason"] == Reason.REDIRECT_LOOP:
                [row["location"]] = next(catalogue.tuples(_EARLIER_TARGET, row["key"]), [None])
            if row["location"]:
                self.redirects[row["key"]] = row
            elif row["role"] == Role.CHECK and _is_turned_away(row):
                self.turned_away[row["key"]] = row
            elif row["reason"] != Reason.RENDER_FAILED:  # Such a page may well work in a browser.
                self.errors[row["key"]] = row

    def route_from(self, key: str) -> Route:
        chain = follow(key, self._next_key, max_hops=len(self.redirects))
        urls = [self.redirects[key]["location"] for key in chain.keys[:-1]]
        is_endless = self.errors.get(chain.end, {}).get("reason") == Reason.REDIRECT_LOOP
        return Route(urls, chain.end, chain.is_loop or is_endless)

    def hops_from(self, key: str) -> list[Row]:
        """Return the redirects that a URL leads through, with its own."""
        keys = [key, *map(key_alone, self.route_from(key).urls)]
        return [self.redirects[one] for one in keys if one in self.redirects]

    def _next_key(self, key: str) -> str | None:
        return key_alone(self.redirects[key]["location"]) if key in self.redirects else None

    def last_answer(self, key: str) -> Row:
        """Return the URL's last error, or else its state. The row is empty for an unknown URL."""
        return self.errors.get(key) or self._catalogue.state(key) or {}

    def problem_with(self, key: str) -> tuple[str, int | None] | None:
        """Return what is wrong with a URL after its redirects, and the final status, or None."""
        if (route := self.route_from(key)).is_loop:
            return Reason.REDIRECT_LOOP.value, None
        error = self.errors.get(route.end)
        if error and error["outcome"] == Outcome.HTTP_ERROR:
            return error["outcome"], error["status"]
        if error and error["detail"] == SOFT_404:
            return "soft_404", error["status"]
        return (error["reason"], error["status"]) if error else None

    def broken(self) -> Iterator[Row]:
        for key, row in (self.redirects | self.errors).items():
            if problem := self.problem_with(key):
                yield row | dict(zip(("problem", "status"), problem, strict=True))


def _is_turned_away(check: Row) -> bool:
    """Return whether a link check was refused, which does not tell whether the page exists.

    A link to a private address counts as broken all the same.
    """
    is_refused = check["outcome"] == Outcome.REFUSED and check["reason"] != Reason.PRIVATE_ADDRESS
    return is_refused or check["status"] in _TURNED_AWAY or check["reason"] == Reason.HOST_FAILING
