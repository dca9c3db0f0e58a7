"""Taking the clock times out of a text."""

import re

_MINUTES = re.compile(r":[0-5][0-9]")  # This is quick to search for, and most lines have none.
_CLOCK = re.compile(
    r"(?<![0-9:])(?:[01]?[0-9]|2[0-4]):[0-5][0-9](?::[0-6][0-9](?:[.,][0-9]+)?)?(?![0-9]|:[0-9])"
    r"(?: ?[AaPp]\.?[Mm]\b\.?)?"
)


def without_clocks(text: str) -> str:
    if not _MINUTES.search(text):
        return text
    lines = text.split("\n")
    return "\n".join(_CLOCK.sub("⏲", line) if _MINUTES.search(line) else line for line in lines)
