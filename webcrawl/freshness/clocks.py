"""Taking the clock times out of a text."""

import re

_MINUTES = re.compile(r":[0-5][0-9]")  # quick to find, and most lines have none
_TIME = r"(?<![0-9:])(?:[01]?[0-9]|2[0-4]):[0-5][0-9]"
_SECONDS = r":[0-6][0-9](?:[.,][0-9]+)?"
_DATE = r"\b(?:\d{4}-\d\d-\d\d[T ]|(?:\w{3}, )?\d\d? \w{3} \d{4} |\w{3} \w{3} \d\d? )"
# A time to the second is a machine's, and so is a date before it. Any other date may be news.
_CLOCK = re.compile(
    rf"(?:(?:{_DATE})?{_TIME}{_SECONDS}|{_TIME})(?![0-9]|:[0-9])(?: ?[AaPp]\.?[Mm]\b\.?)?"
)


def without_clocks(text: str) -> str:
    if not _MINUTES.search(text):
        return text
    lines = text.split("\n")
    return "\n".join(_CLOCK.sub("⏲", line) if _MINUTES.search(line) else line for line in lines)
