"""Whether what a page shows in the browser is its content."""

from typing import NamedTuple

from webcrawl.documents.placeholders import ASKS_FOR_SCRIPTS, error_line, loading_line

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

    def error(self, source: str) -> str | None:
        """Return, in words, an error message that the page's source does not have."""
        line = error_line(self.text)
        return f"it said {line!r}" if line and line not in source else None


def stands_in(source: str) -> bool:
    """Return whether the text of a page's source only stands in for what scripts build."""
    return len(source) < _SHORT and bool(
        not source or loading_line(source) or ASKS_FOR_SCRIPTS.search(source)
    )
