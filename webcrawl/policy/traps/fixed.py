"""Fixed rules, which refuse a URL as a trap by its form alone."""

import re
from collections import Counter
from itertools import pairwise

from webcrawl.core.outcomes import Reason
from webcrawl.urls.resolve import target_of

MAX_SEGMENTS = 30
MAX_SEGMENT_REPEATS = 2  # A pair of adjacent segments may occur this often.
MAX_ARGUMENT_REPEATS = 2
MAX_NAME_REPEATS = 30

_ESCAPED_AGAIN_AND_AGAIN = re.compile(r"(amp(;|%3B)){3}|%(25){4}")


def fixed_rule(url: str, max_length: int) -> Reason | None:
    if max_length and len(url) > max_length:
        return Reason.URL_TOO_LONG
    path, _, query = target_of(url).partition("?")
    if path.count("/") > MAX_SEGMENTS:
        return Reason.PATH_TOO_DEEP
    if path.count("/") > MAX_SEGMENT_REPEATS + 1:
        # Short and numeric segments repeat in ordinary URLs, such as dates, map tiles and hashed
        # folders.
        pairs = [(a, b) for a, b in pairwise(path.split("/")) if len(a) > 2 and not a.isdigit()]
        if _most(pairs) > MAX_SEGMENT_REPEATS:
            return Reason.REPEATING_SEGMENTS
    if query:
        arguments = [argument for argument in query.split("&") if argument]
        names = [argument.partition("=")[0] for argument in arguments]
        repeats = _most(arguments) > MAX_ARGUMENT_REPEATS or _most(names) > MAX_NAME_REPEATS
        if repeats or _ESCAPED_AGAIN_AND_AGAIN.search(query):
            return Reason.REPEATING_PARAMETERS
    return None


def _most(values: list[str] | list[tuple[str, str]]) -> int:
    return max(Counter(values).values(), default=0)
