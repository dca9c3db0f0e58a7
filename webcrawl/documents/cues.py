"""The cue of a link: what its text and attributes say about whether following it acts.

A cue is a kind and a quotation, such as `verb:Delete`, or is empty. It says nothing of the URL.
policy/actions.py weighs the two together.
"""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode

from webcrawl.documents import verbs

_LONGEST_LABEL = 60
_METHODS = ("data-method", "data-turbo-method")
_SENDERS = frozenset(
    {"data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-delete", "hx-confirm"}
)
_ASIDE = re.compile(r"\s*[(\[（][^()\[\]]*[)\]）]$")  # A user's name, a count, or an access key.
_SYMBOLS = re.compile(r"[▲▼△▽↑↓⬆⬇👍👎♥❤★☆×✕✖❌🗑✎✏]|^[+-]1$")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_BUTTON = re.compile(r"\b(btn|button|nofollow)\b")


class Kind(StrEnum):
    SCRIPTED = "scripted"  # An attribute asks for another method than GET, or for a confirmation.
    LOGOUT = "logout"
    BUTTON = "button"  # It is labelled with a verb, and looks like a button or says nofollow.
    VERB = "verb"  # It is labelled with a verb.
    HINT = "hint"  # Its text begins with a verb, or is a symbol such as an arrow.
    CHAPTER = "chapter"  # It stands in a table of contents. Its own cue follows.


def cue_of(node: LexborNode, attributes: Mapping[str, str | None], text: str) -> str:
    if len(attributes) > 1 and (scripted := _scripted(attributes)):
        return f"{Kind.SCRIPTED}:{scripted}"
    cue, is_worded = _in_label(text[: _LONGEST_LABEL + 1])
    if not is_worded and (not cue or cue.startswith(Kind.HINT)):
        cue = _in_names(node, attributes) or cue
    if cue.startswith(Kind.VERB):
        looks = " ".join(attributes.get(name) or "" for name in ("class", "role", "rel"))
        return cue.replace(Kind.VERB, Kind.BUTTON, 1) if _BUTTON.search(looks) else cue
    return cue


def is_worded(text: str) -> bool:
    return _LETTERS.search(text) is not None


def _scripted(attributes: Mapping[str, str | None]) -> str | None:
    if "confirm(" in (attributes.get("onclick") or ""):
        return "onclick"
    for name in attributes:
        if name in _SENDERS or (name in _METHODS and (attributes[name] or "get").lower() != "get"):
            return name
    return None


@lru_cache(maxsize=16384)
def _in_label(label: str) -> tuple[str, bool]:
    """Return the cue in a link's label, and whether that has words."""
    if not is_worded(label):
        return (f"{Kind.HINT}:{label}" if _SYMBOLS.search(label) else ""), False
    if len(label) > _LONGEST_LABEL or label.endswith("()"):  # The latter names a function.
        return "", True
    label = _ASIDE.sub("", label) or label
    words = verbs.plain(label)
    if verbs.MAY_ORDER.fullmatch(words):
        return f"{Kind.LOGOUT if verbs.LOGS_OUT.fullmatch(words) else Kind.VERB}:{label}", True
    verb = verbs.VERB.match(words)
    return (f"{Kind.HINT}:{verb[0]}" if verb else ""), True


def _in_names(node: LexborNode, attributes: Mapping[str, str | None]) -> str:
    """Return the cue of a link that shows only an icon."""
    for name in ("aria-label", "title"):
        if cue := _in_label((attributes.get(name) or "")[: _LONGEST_LABEL + 1])[0]:
            return cue
    names = (one.attrs.sget(name) for one in node.css("*")[:3] for name in ("class", "id"))
    verb = verbs.VERB.search(verbs.plain(" ".join(names)[:200]))
    return _in_label(verb[0])[0] if verb else ""
