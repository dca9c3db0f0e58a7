"""What a page in the browser asked for and did not get."""

import re
from enum import Enum, auto
from typing import NamedTuple

from webcrawl.core.outcomes import Reason

_GRAPHQL_ERRORS = re.compile(rb'"errors":\s*\[\s*[{"]')
_INTENDED = (Reason.DENIED, Reason.DENIED_POST, Reason.MUTATION, Reason.ACTION)


class Weight(Enum):
    FAILURE = auto()  # Its own site failed to answer, so the page is not whole.
    LOGIN = auto()  # Its own site wanted a login for its data.
    DATA = auto()  # It lacks data, which a healthy page sometimes does too.
    UNKNOWN_POST = auto()
    FOREIGN = auto()  # Another site's data did not come.
    SLIGHT = auto()  # This only explains a page that is plainly wrong.


class Lack(NamedTuple):
    weight: Weight
    words: str


def lack_in_refusal(request: str, reason: Reason, *, is_own: bool, is_data: bool) -> Lack | None:
    if reason is Reason.BEACON:
        return None
    weight = Weight.UNKNOWN_POST if reason is Reason.UNKNOWN_POST else Weight.DATA
    matters = is_own and is_data and reason not in _INTENDED
    return Lack(weight if matters else Weight.SLIGHT, f"{request} was refused as {reason}")


def lack_in_failure(request: str, cause: str, *, is_own: bool, is_data: bool) -> Lack:
    weight = Weight.FAILURE if is_own else Weight.FOREIGN if is_data else Weight.SLIGHT
    return Lack(weight, f"{request} failed: {cause}")


def lack_in_answer(
    request: str, status: int, body: bytes, *, is_own: bool, is_data: bool
) -> Lack | None:
    if status < 400:
        has_errors = is_data and _GRAPHQL_ERRORS.search(body[:2000])
        return Lack(Weight.DATA, f"{request} answered with errors") if has_errors else None
    if status == 429:
        return lack_in_failure(request, "HTTP 429", is_own=is_own, is_data=is_data)
    weight = Weight.LOGIN if status in (401, 403) else Weight.DATA
    return Lack(weight if is_own and is_data else Weight.SLIGHT, f"{request} answered {status}")


class Lacks(list[Lack]):
    @property
    def matter(self) -> bool:
        return any(one.weight is not Weight.SLIGHT for one in self)

    def gravest(self, *weights: Weight) -> str | None:
        """Return, in words, the gravest lack. If weights are given, it has one of those."""
        found = (one for one in self if one.weight in weights or not weights)
        gravest = min(found, key=lambda one: one.weight.value, default=None)
        return gravest.words if gravest else None
