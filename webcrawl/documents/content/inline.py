"""One block as a line of Markdown. Its text stays text, and only web links stay links."""

import re
from collections.abc import Callable
from itertools import chain, repeat

from webcrawl.documents import media
from webcrawl.documents.content.blocks import Block, visible
from webcrawl.documents.main_text import one_line

# Each run of text is escaped separately, so anything may follow at its end.
# The character comes first in the pattern, which lets the search skip all others quickly.
_ACTIVE = re.compile(
    r"""[\\`*<\]!_&~](?: (?<=[\\`*]) | (?<=<)(?![\s=<]) | (?<=\])(?=[(\[:]|\Z) | (?<=!)\Z
    | (?<=_)(?:(?<![^\W_]_)|(?![^\W_])) | (?<=&)(?=\#?\w+;|\#?\w*\Z) | (?<=~)(?=~|\Z) )""",
    re.VERBOSE,
)
_OPENS_A_BLOCK = re.compile(r"^[ \t]*(?:(?=[#>+=|-])|\d{1,9}(?=[.)](?:\s|$)))", re.MULTILINE)
_DEFINES_A_NOTE = re.compile(r"^\[\^\w+\](?=:)")
_EXPONENT = re.compile(r"(?!(st|nd|rd|th|er|e|TM)$)[\w+\u2212-]{1,12}")
_WIDE_PUNCTUATION = re.compile(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
_BRACKET = re.compile(r"\\.|[\[\]]")
_EDGE = re.compile(r"\*+")
_UNSAFE_IN_URL = re.compile(r"[()\\ <>|`]")
_UNSAFE_IN_FRAGMENT = re.compile(r"[^\w.:-]")
_CODE = frozenset({"code", "kbd", "samp", "tt"})
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}

Resolver = Callable[[str], str | None]


def as_text(text: str) -> str:
    """Return plain text as Markdown that shows just that text."""
    return _as_line(_escaped(text))


def of_text(text: str, media_type: str | None) -> str:
    """Return the Markdown of a page whose markup is unknown, or that had none."""
    return as_text(visible("\n".join(text.splitlines()))).replace(
        "\n", "\n" if media.is_prose(media_type) else "\n\n"
    )


def line_of(block: Block, resolve: Resolver) -> str:
    if not block.marks:
        return as_text(block.text)
    parts, markdown, done, in_code = block.parts, "", 0, False
    tags: list[str] = []  # These marks are open. One that has no effect stands as "".
    before: list[tuple[str, str]] = []  # For each, this has its value and the Markdown before it.
    for place, tag, value, label in chain(block.marks, repeat((len(parts), "", "", ""))):
        if place > done:
            text, done = visible("".join(parts[done:place])), place
            if not in_code:
                text = _escaped(text)
                if "a" in tags and ("[" in text or "\\" in text or "]" in text):
                    text = _BRACKET.sub(lambda found: "\\" + found[0][-1], text)
            markdown += text
        if tag in ("img", "verbatim"):
            whole = value if tag == "verbatim" else _picture(value, label, resolve)
            markdown, done = _joined(markdown, parts[done] if in_code else whole), done + 1
        elif tag:
            tags.append("" if in_code or tag in tags else tag)
            before.append((value, markdown))
            markdown, in_code = "", in_code or tag in _CODE
        elif tags:
            tag, (value, outer) = tags.pop(), before.pop()
            in_code = in_code and tag not in _CODE
            inner = _wrapped(tag, value, markdown, resolve)
            markdown = outer + inner if in_code else _joined(outer, inner)
        else:
            break
    return _as_line(one_line(markdown))


def ticks_for(code: str, least: int) -> str:
    longest = max(map(len, re.findall("`+", code))) if "`" in code else 0
    return "`" * max(least, longest + 1)


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = ticks_for(code, 1)
    return f"{ticks} {code} {ticks}"


def _joined(text: str, piece: str) -> str:
    """Join two pieces. Two emphases in a row become one, and two spans of code are kept apart."""
    if text[-1:] not in ("*", "`"):
        return text + piece
    if (edge := _EDGE.match(piece)) and _ends_with(text, edge[0]):
        text, piece = text[: -edge.end()], piece[edge.end() :]
    return f"{text} {piece}" if piece.startswith("`") and text.endswith("`") else text + piece


def _ends_with(text: str, edge: str) -> bool:
    return text.endswith(edge) and not text[: -len(edge)].endswith(("*", "\\"))


def _wrapped(tag: str, href: str, text: str, resolve: Resolver) -> str:
    if not (inner := text.strip()):
        return text
    is_bare = len(inner) == len(text)
    if tag in _CODE:
        inner = code_span(inner)
    elif tag == "a":
        inner = f"[{inner}]({url})" if (url := _target(href, resolve)) else inner
    elif edge := _EMPHASIS.get(tag):
        # Between letters, as in Japanese, CommonMark takes no emphasis that ends in punctuation.
        inner = inner if _WIDE_PUNCTUATION.search(inner[0] + inner[-1]) else f"{edge}{inner}{edge}"
    elif tag == "sup" and _EXPONENT.fullmatch(inner):
        inner = f"^{inner}" if inner.isalnum() else f"^({inner})"
    return inner if is_bare else " " * text[0].isspace() + inner + " " * text[-1].isspace()


def _picture(source: str, label: str, resolve: Resolver) -> str:
    url = _target(source, resolve)
    return f"![{_escaped(one_line(re.sub(r'[][]', '', label)))}]({url})" if url else ""


def _target(href: str, resolve: Resolver) -> str | None:
    if not (url := href and resolve(href)):
        return None
    url = _UNSAFE_IN_URL.sub(_percent_encoded, url)
    if "#" not in href or "#" in url:
        return url
    fragment = _UNSAFE_IN_FRAGMENT.sub("", href.partition("#")[2])
    return f"{url}#{fragment}" if fragment else url


def _escaped(text: str) -> str:
    return _ACTIVE.sub(_after_backslash, text)


def _as_line(markdown: str) -> str:
    """Escape what is markup at a line's start, and undo what is needless at its end."""
    if markdown.endswith(("\\!", "\\]")):
        markdown = markdown[:-2] + markdown[-1]
    if markdown.startswith("[^"):
        markdown = _DEFINES_A_NOTE.sub(_before_backslash, markdown)
    may_open = "\n" in markdown or _OPENS_A_BLOCK.match(markdown)
    return _OPENS_A_BLOCK.sub(_before_backslash, markdown) if may_open else markdown


# Python 3.11 expands a template with a group in Python, so functions are faster.
def _after_backslash(found: re.Match[str]) -> str:
    return f"\\{found[0]}"


def _before_backslash(found: re.Match[str]) -> str:
    return f"{found[0]}\\"


def _percent_encoded(found: re.Match[str]) -> str:
    return f"%{ord(found[0]):02X}"
