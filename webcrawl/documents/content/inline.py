"""One block as a line of Markdown. Its text stays text, and only web links stay links."""

import re
from collections.abc import Callable

from webcrawl.documents import media
from webcrawl.documents.content.blocks import Block, Mark, visible
from webcrawl.documents.main_text import one_line

# Each run of text is escaped separately, so anything may follow at its end.
_ACTIVE = re.compile(
    r"[\\`*]|<(?![\s=<])|\](?=[(\[:]|\Z)|!\Z|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;|#?\w*\Z)|~(?=~|\Z)"
)
_MAY_BE_ACTIVE = re.compile(r"[\\`*<\]!_&~]")
_OPENS_A_BLOCK = re.compile(r"^([ \t]*)(?=[#>+=|-])|^([ \t]*\d{1,9})(?=[.)](\s|$))", re.MULTILINE)
_DEFINES_A_NOTE = re.compile(r"^\[\^\w+\](?=:)")
_EXPONENT = re.compile(r"(?!(st|nd|rd|th|er|e|TM)$)[\w+\u2212-]{1,12}")
_WIDE_PUNCTUATION = re.compile(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]")
_BRACKET = re.compile(r"\\.|[\[\]]")
_EDGE = re.compile(r"\*+")
_UNSAFE_IN_URL = re.compile(r"[()\\ <>|`]")
_CODE = ("code", "kbd", "samp", "tt")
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
    # Each open mark has the Markdown so far within it. The first stands for the block.
    stack: list[tuple[Mark, list[str]]] = [(Mark(0, ""), [])]
    done = in_code = 0
    for mark in [*block.marks, *[Mark(len(block.parts), "")] * (len(block.marks) + 1)]:
        if (text := visible("".join(block.parts[done : mark.place]))) and not in_code:
            text = _escaped(text)
            if any(outer.tag == "a" for outer, _ in stack):
                text = _BRACKET.sub(lambda found: "\\" + found[0][-1], text)
        stack[-1][1].extend([text] if text else [])
        done = max(done, mark.place)
        if mark.tag in ("img", "verbatim"):
            whole = mark.value if mark.tag == "verbatim" else _picture(mark, resolve)
            stack[-1][1].append(block.parts[done] if in_code else whole)
            done += 1
        elif mark.tag:
            is_idle = in_code or any(mark.tag == outer.tag for outer, _ in stack)
            stack.append((Mark(0, "") if is_idle else mark, []))
            in_code += stack[-1][0].tag in _CODE
        elif len(stack) == 1:
            break
        else:
            opened, pieces = stack.pop()
            in_code -= opened.tag in _CODE
            stack[-1][1].append(_wrapped(opened, _joined(pieces), resolve))
    return _as_line(one_line(_joined(stack[0][1])))


def ticks_for(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", code)), default=0))


def _joined(pieces: list[str]) -> str:
    """Join pieces. Two emphases in a row become one, and two spans of code are kept apart."""
    text = ""
    for piece in pieces:
        if piece[:1] == "*" and (edge := _EDGE.match(piece)) and _ends_with(text, edge[0]):
            text, piece = text[: -edge.end()], piece[edge.end() :]
        text += f" {piece}" if piece.startswith("`") and text.endswith("`") else piece
    return text


def _ends_with(text: str, edge: str) -> bool:
    return text.endswith(edge) and not text[: -len(edge)].endswith(("*", "\\"))


def _wrapped(mark: Mark, text: str, resolve: Resolver) -> str:
    if not (inner := text.strip()):
        return text
    if mark.tag in _CODE:
        ticks, room = ticks_for(inner, 1), " " * ("`" in inner)
        inner = f"{ticks}{room}{inner}{room}{ticks}"
    elif edge := _EMPHASIS.get(mark.tag):
        # Between letters, as in Japanese, CommonMark takes no emphasis that ends in punctuation.
        inner = inner if _WIDE_PUNCTUATION.search(inner[0] + inner[-1]) else f"{edge}{inner}{edge}"
    elif mark.tag == "sup" and _EXPONENT.fullmatch(inner):
        inner = f"^{inner}" if inner.isalnum() else f"^({inner})"
    elif mark.tag == "a" and (url := _target(mark.value, resolve)):
        inner = f"[{inner}]({url})"
    return " " * text[0].isspace() + inner + " " * text[-1].isspace()


def _picture(mark: Mark, resolve: Resolver) -> str:
    url = _target(mark.value, resolve)
    return f"![{_escaped(one_line(re.sub(r'[][]', '', mark.label)))}]({url})" if url else ""


def _target(href: str, resolve: Resolver) -> str | None:
    if not (url := href and resolve(href)):
        return None
    url = _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", url)
    fragment = "" if "#" in url else re.sub(r"[^\w.:-]", "", href.partition("#")[2])
    return f"{url}#{fragment}" if fragment else url


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text) if _MAY_BE_ACTIVE.search(text) else text


def _as_line(markdown: str) -> str:
    """Escape what is markup at a line's start, and undo what is needless at its end."""
    if markdown.endswith(("\\!", "\\]")):
        markdown = markdown[:-2] + markdown[-1]
    return _OPENS_A_BLOCK.sub(r"\1\2\\", _DEFINES_A_NOTE.sub(r"\g<0>\\", markdown))
