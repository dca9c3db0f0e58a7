"""The figures and identifiers that a text states, without those that vary from fetch to fetch."""

import re
from collections.abc import Iterator
from itertools import islice

_MOST = 10_000
_FROM_A_DIGIT = re.compile(r"[0-9]\w*(?:[-.,:/]\w+)*")
_WORDS = re.compile(r"\w+")
_LONGEST = 20  # A longer run of letters and digits is the id of a session or of a request.
_WITH_SECONDS = re.compile(r"\d\d:\d\d:\d\d")
# These words mark a counter, a clock or a place in a list.
_EARLIER_IN_LINE = frozenset(
    """viewed generated rendered cached updated modified retrieved accessed printed copyright
    showing displaying""".split()
)
_JUST_BEFORE = frozenset("views visitor visitors visits hits request session page results".split())
_JUST_AFTER = frozenset("views visitors visits hits times ago queries ms users guests".split())
# Looking for these first saves cutting the text around most figures into words.
_MAY_BE_BEFORE = re.compile("|".join(_EARLIER_IN_LINE | _JUST_BEFORE))
_MAY_BE_AFTER = re.compile("|".join(_JUST_AFTER))


def figures_in(text: str) -> Iterator[str]:
    """Yield each word that has a digit, such as 12.50, 2024-03-01 or AX-1042."""
    for found in islice(_FROM_A_DIGIT.finditer(text), _MOST):
        (start, end), digits = found.span(), found[0]
        if len(digits) >= _LONGEST and digits.isalnum():
            continue
        before = text[start - 60 if start > 60 else 0 : start].rpartition("\n")[2]
        figure = before.rpartition(" ")[2] + digits
        after = text[end : end + 16].partition("\n")[0]
        is_incidental = (
            (":" in figure and _WITH_SECONDS.search(figure))
            or (_MAY_BE_BEFORE.search(before := before.lower()) and _marks_what_follows(before))
            or (_MAY_BE_AFTER.search(after) and _JUST_AFTER.intersection(_WORDS.findall(after)[:2]))
        )
        if not is_incidental:
            yield figure


def _marks_what_follows(before: str) -> bool:
    words = _WORDS.findall(before)
    return not (_EARLIER_IN_LINE.isdisjoint(words) and _JUST_BEFORE.isdisjoint(words[-3:]))
