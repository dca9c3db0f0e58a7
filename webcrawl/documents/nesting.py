"""A limit on the nesting of markup, since an HTML parser's work grows with its square."""

import re
from collections import Counter
from itertools import accumulate

MAX_DEPTH = 2048

_MAX_OPEN_STYLES = 16
_UNCLOSED_WORTH_COUNTING = 500
_TAGS_WORTH_COUNTING = 20_000  # Fewer tags than this parse quickly however they nest.
_NAME = re.compile(r"<(/?+[A-Za-z][^\s/<>]*+)")
_STRETCH = 16 * 1024  # A stretch this short cannot hide enough tags to matter.
_TAG = re.compile(
    r"""<(/?)([A-Za-z][^\s/<>]*+)(?:[^<>=]++|=\s*+(?:"[^"]{0,500}+"|'[^']{0,500}+')?)*+>"""
)
# The parser opens these anew in each block while they are unclosed. They hold no links or lines.
_STYLES = frozenset("b big code em font i nobr s small strike strong tt u".split())
# These are empty, end of their own accord, or hold raw text.
_NEVER_NESTED = frozenset(
    """a area base br col embed frame hr img input link meta param source track wbr
    body dd dt head html li option p tbody td tfoot th thead tr
    iframe noembed noframes script style textarea title xmp""".split()
)
_NESTING_TAG = re.compile(
    rf"<(/?+)(?!(?i:{'|'.join(sorted(_NEVER_NESTED))})[\s/>])[A-Za-z]", re.ASCII
)


def flatten(markup: str) -> tuple[str, bool]:
    """Drop the tags that nest too deeply, keep their text and links, and say whether any did."""
    if not _may_nest_deeply(markup):
        return markup, False
    opened: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    depth = 0

    def keep_or_drop(tag: re.Match[str]) -> str:
        nonlocal depth
        name = tag[2].lower()
        if name in _NEVER_NESTED or (opened["svg"] and tag[0].endswith("/>")):
            return tag[0]
        if name in _STYLES and not tag[1] and opened[name] >= _MAX_OPEN_STYLES:
            return ""
        if not tag[1] and depth >= MAX_DEPTH:
            dropped[name] += 1
            return " "
        if tag[1] and dropped[name]:
            dropped[name] -= 1
            return " "
        change = -min(opened[name], 1) if tag[1] else 1
        opened[name] += change
        depth += change
        return tag[0]

    return _TAG.sub(keep_or_drop, markup), bool(dropped)


def _may_nest_deeply(markup: str) -> bool:
    """Return whether start tags ever get far ahead of end tags. Counting them is cheap."""
    unclosed = most = tags = 0
    for start in range(0, len(markup), _STRETCH):
        stretch = markup[start : start + _STRETCH]
        tags += (count := stretch.count("<"))
        unclosed = max(unclosed + count - 2 * stretch.count("</"), 0)
        most = max(most, unclosed)
    if most >= _UNCLOSED_WORTH_COUNTING:  # Count again, without the tags that never nest.
        steps = (-1 if end else 1 for end in _NESTING_TAG.findall(markup))
        depths = accumulate(steps, lambda depth, step: max(depth + step, 0), initial=0)
        if max(depths) >= _UNCLOSED_WORTH_COUNTING:
            return True
    if tags < _TAGS_WORTH_COUNTING:
        return False
    names = Counter(_NAME.findall(markup))  # Count by name, since stray end tags close nothing.
    nesting = (name for name in names if name[0] != "/" and name.lower() not in _NEVER_NESTED)
    return sum(max(names[n] - names[f"/{n}"], 0) for n in nesting) >= _UNCLOSED_WORTH_COUNTING
