"""Whether what a page shows in the browser is its content."""

from collections.abc import Iterable
from typing import NamedTuple

from webcrawl.documents.logins import is_login_url
from webcrawl.documents.placeholders import ASKS_FOR_SCRIPTS, error_line, loading_line
from webcrawl.policy.rendering.lacks import Lacks, Weight
from webcrawl.urls.resolve import try_resolve

_SHORT = 300  # A placeholder or an error shell has fewer characters than this.
_NEXT_TO_NOTHING = 60


class Glance(NamedTuple):
    """What a visitor would see."""

    text: str  # This leaves out menus, links and buttons.
    is_blank: bool  # It has no text, link, picture or form at all.
    has_spinner: bool
    has_awaited: bool  # It has the element that `wait_for` selects, or none is awaited.

    @property
    def is_short(self) -> bool:
        return len(self.text) < _SHORT

    @property
    def placeholder(self) -> str | None:
        """Return, in words, what the page shows while it waits for its content."""
        if self.is_short and (line := loading_line(self.text)):
            return f"it still said {line!r}"
        if self.has_spinner and len(self.text) < _NEXT_TO_NOTHING:
            return "it still showed a spinner"
        return "it stayed empty" if self.is_blank else None

    @property
    def is_loading(self) -> bool:
        """Whether any part of the page says that more is to come."""
        return self.has_spinner or self.is_blank or loading_line(self.text) is not None


class Evidence(NamedTuple):
    """All that tells whether a page was built whole."""

    glance: Glance
    source: str  # This is the text of the page as it was served.
    lacks: Lacks
    unanswered: str | None  # It still waits for this URL.
    is_logged_in: bool

    @property
    def failure(self) -> str | None:
        """Return why what the page shows is no content."""
        glance, sign = self.glance, self.glance.placeholder
        if glance.is_short and not sign:
            grave = (Weight.FAILURE, Weight.LOGIN) if self.is_logged_in else (Weight.FAILURE,)
            is_starved = self.lacks.gravest(*grave) or (self.unanswered and not glance.text)
            sign = self._error or ("it showed little" if is_starved else None)
        return self._explained(sign) if sign else None

    @property
    def doubt(self) -> str | None:
        """Return why a part of the page seems to be missing."""
        if failure := self.lacks.gravest(Weight.FAILURE):
            return failure
        if self.glance.is_short and (lack := self.lacks.gravest(Weight.FOREIGN)):
            return f"it showed little, and {lack}"
        sign = self._error or (self.glance.is_loading and "a part of it was still loading")
        return (
            self._explained(sign)
            if sign and (self.lacks.matter or (self.lacks and self._error))
            else None
        )

    def was_turned_away(self, addresses: Iterable[str]) -> bool:
        """Return whether a page that tried to leave for these did so for want of its content."""
        return self.lacks.matter or any(
            map(is_login_url, filter(None, map(try_resolve, addresses)))
        )

    @property
    def _error(self) -> str | None:
        line = error_line(self.glance.text)
        return f"it said {line!r}" if line and line not in self.source else None

    def _explained(self, sign: str) -> str:
        cause = (self.unanswered and f"{self.unanswered} had not answered") or self.lacks.gravest()
        return f"{sign}, and {cause}" if cause else sign


def stands_in(source: str) -> bool:
    """Return whether the text of a page's source only stands in for what scripts build."""
    return len(source) < _SHORT and bool(
        not source or loading_line(source) or ASKS_FOR_SCRIPTS.search(source)
    )
