"""What responses show about a login's session.

No response proves by itself that a session is lost: a 403 may be for one page alone. So a suspect
response is followed by a request for a probe, a page that was fine earlier. If that has turned bad
too, the session is lost.
"""

from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.documents import logins
from webcrawl.fetch.messages import Head
from webcrawl.urls.redirects import redirect_target

MOST_LOGINS = 5  # This many may follow each other with no pages between them.
_PAGES_PER_LOGIN = 4  # This many good pages earn one more.
_FOLDERS = 200
_SHARED_PROBES = 4


class Sign(StrEnum):
    MARKED = "shows that it is logged in"
    PLAIN = "answers as usual"
    UNAUTHORIZED = "answers 401"
    TO_LOGIN = "redirects to a login page"
    LOGIN_WALL = "shows a login page"
    PASSWORD_FIELD = "asks for a password"
    FORBIDDEN = "answers 403"
    MISSING = "is not found"
    REDIRECT = "redirects"
    NONE = "tells nothing"  # It is a server's error, a 304, or a file of another type than HTML.


GOOD = (Sign.MARKED, Sign.PLAIN)
WALLS = (Sign.UNAUTHORIZED, Sign.TO_LOGIN, Sign.LOGIN_WALL)


def sign_in_head(url: str, head: Head) -> Sign | None:
    """Return the sign of a 401 or a redirect. That of any other response needs its body."""
    if head.status == 401:
        return Sign.UNAUTHORIZED
    if not (target := redirect_target(head.location, url)):
        return None
    if logins.is_login_url(target) and not logins.is_login_url(url):
        return Sign.TO_LOGIN
    return Sign.NONE if head.status in (301, 308) else Sign.REDIRECT


def sign_in_body(status: int, markup: str | None, *, is_wall: bool, is_marked: bool) -> Sign:
    """Return the sign of a response, whose `markup` is None unless it is HTML."""
    if status >= 500 or status in (304, 429):
        return Sign.NONE
    has_field = markup is not None and logins.has_password_field(markup)
    if is_marked and not (is_wall and has_field):
        return Sign.MARKED
    if is_wall or has_field:
        return Sign.LOGIN_WALL if is_wall else Sign.PASSWORD_FIELD
    if status in (403, 404, 410):
        return Sign.FORBIDDEN if status == 403 else Sign.MISSING
    return Sign.PLAIN if status < 300 and markup is not None else Sign.NONE


class Probe(NamedTuple):
    url: str
    sign: str  # This is the sign that it had, or is empty if only its status is known.

    def has_turned(self, sign: Sign) -> bool:
        """Return whether the probe's present sign is worse than the one that it had."""
        if sign in (Sign.PLAIN, Sign.PASSWORD_FIELD) and not self.sign:
            return False
        return sign not in (Sign.MARKED, Sign.NONE, self.sign)


class Evidence:
    """What the pages of one login have shown so far."""

    def __init__(self, earlier: list[Probe], *, has_check: bool) -> None:
        """`earlier` holds the probes of an earlier start, or of another worker."""
        self._earlier = earlier
        self._has_check = has_check
        self._by_folder: Recent[str, Probe] = Recent(_FOLDERS)
        self._marked = [probe for probe in earlier if probe.sign == Sign.MARKED][-1:]
        self._marked_pages = len(self._marked)
        self._plain_pages = 0
        self.landing: Probe | None = None  # The latest login has led to this page.
        self._landings: list[Probe] = []  # These earlier ones had arguments.
        self.credit = float(MOST_LOGINS)  # This many more logins are allowed.

    def note_good(self, url: str, sign: Sign) -> None:
        """Note a page that was fetched while the session lived."""
        self.credit = min(self.credit + 1 / _PAGES_PER_LOGIN, MOST_LOGINS)
        self._by_folder[url.partition("?")[0].rpartition("/")[0]] = probe = Probe(url, sign)
        if sign is Sign.MARKED:
            self._marked, self._marked_pages = [*self._marked[-1:], probe], self._marked_pages + 1
        else:
            self._plain_pages += 1

    def note_landing(self, url: str, sign: Sign) -> None:
        self.landing = Probe(url, sign)
        self._landings += [self.landing] if "?" in url or ";" in url else []
        if sign is Sign.MARKED and not self._marked:
            self._marked, self._marked_pages = [self.landing], 1

    def forget(self, url: str) -> None:
        """Stop using a probe that has gone bad by itself."""
        self._earlier = [probe for probe in self._earlier if probe.url != url]
        self._marked = [probe for probe in self._marked if probe.url != url]
        self._by_folder.pop(url.partition("?")[0].rpartition("/")[0], None)
        self.landing = self.landing if self.landing and self.landing.url != url else None

    @property
    def marks_its_pages(self) -> bool:
        """Whether enough pages have the mark of a login that its absence means something."""
        return 2 * self._marked_pages > self._plain_pages

    def is_suspect(self, sign: Sign, *, was_stored: bool) -> bool:
        if sign is Sign.PLAIN:
            return self.marks_its_pages
        if sign is Sign.MISSING:  # Some sites hide what is private in this way.
            return was_stored or self.marks_its_pages
        return sign not in (Sign.MARKED, Sign.NONE)

    def proves_alive(self, sign: Sign) -> bool:
        """Return whether a probe's sign settles it. A page that is merely fine may be public."""
        return sign is Sign.MARKED and (self._has_check or self.marks_its_pages)

    def probes_for(self, url: str) -> list[Probe]:
        """Return the pages to ask for after a suspect response from `url`, the best one first."""
        known = [*self._earlier, *self._by_folder.values()][::-1]
        others = [probe for probe in known if probe.url != url]
        nearest = sorted(others, key=lambda probe: -shared_segments(probe.url, url))
        landing = [self.landing] if self.landing else []
        probes = [*self._marked[::-1], *nearest[:1], *landing, *others[:1]]
        # A page that was fine before is its own probe, if there is no other.
        chosen = [probe for probe in probes if probe.url != url] or known[:1] or landing
        return list({probe.url: probe for probe in chosen}.values())[:3]

    @property
    def to_share(self) -> list[Probe]:
        """The probes to keep for other workers and later starts. They seldom change."""
        folders = sorted(self._by_folder, key=lambda folder: (-folder.count("/"), folder))
        probes = [*self._marked, *(self._by_folder[folder] for folder in folders), *self._earlier]
        # The URL to which a login leads may hold the session's id.
        by_url = {probe.url: probe for probe in probes if probe not in self._landings}
        return list(by_url.values())[:_SHARED_PROBES]


def shared_segments(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
