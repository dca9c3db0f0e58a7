"""Cutting the Markdown that this package writes into chunks for a retrieval index."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_FENCE = re.compile(r"(?:[ >]|(?:-|\d+\.|\[\^\w+\]:) )*+(`{3,})(?!.*`)")
_TAG_START = re.compile(r"(?<!\\)<(?=[A-Za-z/!?])")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_MARKUP = re.compile(r"!?\[((?:\\.|[^][])*)\]\([^)]*\)|\\(.)|\*+|`+")
# Prose is cut at the first of these that gives pieces small enough.
_CUTS = [
    re.compile(cut) for cut in (r"(?<=\n)(?=\S)", r"(?<=\n)", r"(?<=[.!?] )|(?<=。)", r"(?<= )")
]


class Chunk(NamedTuple):
    headings: tuple[str, ...]  # These are the headings above it, the outermost first.
    text: str


def chunks_of(markdown: str, size: int) -> Iterator[Chunk]:
    """Yield chunks of at most `size` characters. None reaches over a heading."""
    for headings, heading, blocks in _sections(markdown):
        pieces = [piece for block in blocks for piece in _fitted(block, size)]
        if heading and (not pieces or len(heading) + 2 + len(pieces[0]) <= size):
            pieces[:0] = _fitted(heading, size)
        yield from (Chunk(headings, text) for text in _packed(pieces, size, "\n\n"))


def _sections(markdown: str) -> Iterator[tuple[tuple[str, ...], str, list[str]]]:
    """Yield each section's headings, its own heading's line, and its blocks.

    A heading with nothing but subsections under it has no section, since they all name it.
    """
    above: dict[int, str] = {}
    heading, blocks = "", list[str]()
    for block in _blocks(markdown):
        if not (found := _HEADING.fullmatch(block)):
            blocks.append(block)
            continue
        level = len(found[1])
        if blocks or (heading and level <= max(above)):
            yield tuple(above.values()), heading, blocks
        name = _MARKUP.sub(r"\1\2", found[2])
        above = {depth: one for depth, one in above.items() if depth < level} | {level: name}
        heading, blocks = block, []
    if blocks or heading:
        yield tuple(above.values()), heading, blocks


def _blocks(markdown: str) -> Iterator[str]:
    """Yield the runs of lines between blank ones. A blank line in code ends none."""
    lines: list[str] = []
    fence = ""
    for line in [*markdown.split("\n"), ""]:
        if found := _FENCE.match(line):
            fence = "" if found[1] == fence else fence or found[1]
        if line or fence:
            lines.append(line)
        elif lines:
            yield "\n".join(lines)
            lines = []
    if lines:
        yield "\n".join(lines)


def _fitted(block: str, size: int) -> list[str]:
    """Return a block in pieces that fit. Each piece of code has fences, and of a table a header."""
    if len(block) <= size:
        return [block]
    lines, before, after = block.split("\n"), "", ""
    if block.startswith("```") and len(lines) > 2:
        before, lines, after = f"{lines[0]}\n", lines[1:-1], f"\n{lines[-1]}"
    elif block.startswith("| ") and len(lines) > 2:
        before, lines = f"{lines[0]}\n{lines[1]}\n", lines[2:]
    if not before or (room := size - len(before) - len(after)) < size / 4:
        # A cut through code would turn that into markup, so the pieces must hold no live tag.
        block = _TAG_START.sub("< ", block) if "`" in block else block
        return [piece.strip() for piece in _cut(block, size) if piece.strip()]
    short = (piece for line in lines for piece in _cut(line, room))
    return [before + piece + after for piece in _packed(short, room, "\n")]


def _cut(text: str, size: int, level: int = 0) -> Iterator[str]:
    if len(text) <= size:
        yield text
    elif level == len(_CUTS):
        yield from (text[start : start + size] for start in range(0, len(text), size))
    else:
        parts = (
            piece for part in _CUTS[level].split(text) for piece in _cut(part, size, level + 1)
        )
        yield from _packed(parts, size, "")


def _packed(pieces: Iterable[str], size: int, between: str) -> Iterator[str]:
    text = None
    for piece in pieces:
        if text is not None and len(text) + len(between) + len(piece) > size:
            yield text
            text = None
        text = piece if text is None else text + between + piece
    if text is not None:
        yield text
