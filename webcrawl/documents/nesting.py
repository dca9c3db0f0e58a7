"""A limit on the nesting of markup, since an HTML parser's work grows with its square."""

import re
from collections import Counter

MAX_DEPTH = 2048

_TAGS_WORTH_COUNTING = 20_000  # fewer than this parse quickly however they nest
_TAG = re.compile(r"<(/?)([A-Za-z][^\s/<>]*+)[^<>]*+>")
# These are empty, end of their own accord, or hold raw text.
_NEVER_NESTED = re.compile(
    "a|area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr|path|use"
    "|body|dd|dt|head|html|li|option|p|tbody|td|tfoot|th|thead|tr"
    "|iframe|noembed|noframes|script|style|textarea|title|xmp"
)


def flatten(markup: str) -> tuple[str, bool]:
    """Drop the tags that nest too deeply, keep their text and links, and say whether any did."""
    if markup.count("<") < _TAGS_WORTH_COUNTING:
        return markup, False
    opened: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    depth = 0

    def keep_or_drop(tag: re.Match[str]) -> str:
        nonlocal depth
        name = tag[2].lower()
        if _NEVER_NESTED.fullmatch(name):
            return tag[0]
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
