"""Which of a page's controls may be pressed. A form's buttons never get this far."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from webcrawl.documents import labels
from webcrawl.documents.cues import is_worded


class Kind(StrEnum):
    NAMED = "named"  # The option `click` selects it.
    TAB = "tab"  # It is a tab that is not chosen, or a number in a pager.
    SECTION = "section"  # It is the heading of a section that is closed.
    BUTTON = "button"
    ROW = "row"  # It is a row or a card that can be pressed, so its text is no label.
    OTHER = "other"  # It only looks like a button.


class Control(NamedTuple):
    key: str  # This stays the same when a script makes the element anew.
    kind: str
    label: str
    name: str  # These are its id and its classes.
    is_in_menu: bool
    group: str = ""  # The tabs of one strip share this.


def reveals(control: Control) -> bool:
    """Return whether pressing a control seems to do nothing but show more of the page."""
    if control.kind in (Kind.TAB, Kind.SECTION):
        return True
    if control.kind == Kind.NAMED:
        return not labels.orders(control.label)
    if control.kind == Kind.ROW:
        return False
    if is_worded(control.label):
        return labels.promises_more(control.label)
    return control.kind == Kind.BUTTON and "more" in control.name and not labels.acts(control.name)


def may_act(control: Control) -> bool:
    """Return whether a heading such as "Delete a pet" must be opened with the network closed."""
    return control.kind in (Kind.TAB, Kind.SECTION) and labels.orders(control.label)


def may_navigate(control: Control) -> bool:
    """Return whether to try a control for the address that it sets, while the network is closed."""
    return bool(control.label) and (control.kind == Kind.ROW or not labels.acts(control.label))


class Presses:
    """Which controls of a page are still worth pressing, and in what order."""

    def __init__(self) -> None:
        self._spent: dict[str, Control] = {}  # by key
        self._departing: set[str] = set()  # The controls with these labels lead to other routes.

    @property
    def departures(self) -> int:
        return len(self._departing)

    def open_among(self, controls: Sequence[Control]) -> list[Control]:
        """Return the controls to press. A tab hides what is in the one before, so it comes last."""
        unspent = (one for one in controls if one.key not in self._spent and reveals(one))
        wanted = [one for one in unspent if _wording(one) not in self._departing]
        tabs = [one for one in wanted if one.kind == Kind.TAB]
        innermost = [one for one in tabs if one.group == tabs[-1].group]
        return [*(one for one in wanted if one.kind != Kind.TAB), *innermost, *tabs]

    def note(self, control: Control, *, brought_more: bool) -> None:
        if control.kind == Kind.TAB:  # It may have controls of the same names.
            self._spent = {k: one for k, one in self._spent.items() if one.kind == Kind.TAB}
        if control.kind in (Kind.TAB, Kind.SECTION) or not brought_more:
            self._spent[control.key] = control

    def note_departure(self, control: Control) -> None:
        """Note a control that has led to another route, so that the page is opened anew."""
        self._departing.add(_wording(control))
        self._spent.clear()


def _wording(control: Control) -> str:
    return re.sub(r"\d+", "", control.label)
