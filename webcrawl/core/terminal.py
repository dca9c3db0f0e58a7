"""Formatting of text, sizes and times for a terminal."""

import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from rich import filesize

# These are the control characters, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return crawled text with every character that a terminal would act on escaped."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """Escape text as `printable` does, but keep its line breaks and tabs."""
    return _UNPRINTABLE.sub(lambda c: c[0] if c[0] in "\n\t" else ascii(c[0])[1:-1], text)


def report_error(message: str, log_file: str | None = None) -> None:
    text = "error: " + printable_lines(message)
    print(text, file=sys.stderr)
    if log_file:  # Under scrapyd, nobody reads standard error.
        with Path(log_file).open("a", encoding="utf-8") as log:
            print(text, file=log)


def table(rows: Iterable[tuple[str, object]]) -> list[str]:
    """Return labels and values in two columns, leaving out the rows that have no value."""
    shown = [(label, printable(str(value))) for label, value in rows if value not in (None, "")]
    width = max((len(label) for label, _ in shown), default=0)
    return [f"  {label:<{width}}  {value}" for label, value in shown]


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24} d {hours % 24} h"
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def moment(seconds: float) -> str:
    ahead = seconds - time.time()
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
    return f"{when}, in {duration(ahead)}" if ahead > 0 else f"{when}, due now"


def size(count: float) -> str:
    return filesize.decimal(round(count))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
