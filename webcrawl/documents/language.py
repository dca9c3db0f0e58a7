"""A document's language, as the first part of a tag such as en-GB."""

import re

import pycld2

_SAMPLE = 2000  # in characters
_TAG = re.compile(r"\s*([a-z]{2,3})(?![a-z])", re.IGNORECASE)
_UNKNOWN = ("un", "und", "xx", "mul", "zxx")
_RENAMED = {"iw": "he", "jw": "jv"}


def language_in(declared: str | None, text: str) -> str | None:
    """Return the declared language, or else the one that the text is clearly in."""
    return _primary(declared) or _primary(_detected(text))


def _primary(tag: str | None) -> str | None:
    code = found[1].lower() if (found := _TAG.match(tag or "")) else None
    return None if code in _UNKNOWN else _RENAMED.get(code or "", code)


def _detected(text: str) -> str | None:
    # This skips a title page and a table of contents.
    start = max(len(text) // 4 - _SAMPLE // 4, 0)
    try:
        is_clear, _, languages = pycld2.detect(text[start : start + _SAMPLE], isPlainText=True)
    except (pycld2.error, ValueError):  # It refuses text that holds noncharacters.
        return None
    return str(languages[0][1]) if is_clear else None
