"""Which of a page's controls may be pressed. A form's buttons never get this far."""

from enum import StrEnum
from typing import NamedTuple

from webcrawl.documents import labels
from webcrawl.documents.cues import is_worded


class Kind(StrEnum):
    NAMED = "named"  # The option `click` selects it.
    TOGGLE = "toggle"  # It is a tab that is not chosen, or a section that is closed.
    BUTTON = "button"
    ROW = "row"  # It is a row or a card that can be pressed, so its text is no label.
    OTHER = "other"  # It only looks like a button.


class Control(NamedTuple):
    key: str  # This stays the same when a script makes the element anew.
    kind: str
    label: str
    name: str  # These are its id and its classes.
    is_in_menu: bool


def reveals(control: Control) -> bool:
    """Return whether pressing a control seems to do nothing but show more of the page."""
    if control.kind in (Kind.NAMED, Kind.TOGGLE):
        return not labels.orders(control.label)
    if control.kind == Kind.ROW:
        return False
    if is_worded(control.label):
        return labels.promises_more(control.label)
    return control.kind == Kind.BUTTON and "more" in control.name and not labels.acts(control.name)


def may_navigate(control: Control) -> bool:
    """Return whether to try a control for the address that it sets, while the network is closed."""
    return bool(control.label) and (control.kind == Kind.ROW or not labels.acts(control.label))
