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


def figures_in(text: str) -> Iterator[str]:
    """Yield each word that has a digit, such as 12.50, 2024-03-01 or AX-1042."""
    for found in islice(_FROM_A_DIGIT.finditer(text), _MOST):
        start, end = found.span()
        before = text[max(start - 60, 0) : start].rpartition("\n")[2]
        after = text[end : end + 16].partition("\n")[0]
        figure = before.rpartition(" ")[2] + found[0]
        if len(found[0]) >= _LONGEST and found[0].isalnum():
            continue
        words = _WORDS.findall(before.lower())
        is_incidental = (
            _WITH_SECONDS.search(figure)
            or not _EARLIER_IN_LINE.isdisjoint(words)
            or not _JUST_BEFORE.isdisjoint(words[-3:])
            or not _JUST_AFTER.isdisjoint(_WORDS.findall(after)[:2])
        )
        if not is_incidental:
            yield figure
