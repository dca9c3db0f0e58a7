"""The filters by which the templates format values."""

import re
import time
from typing import Any

from markupsafe import Markup

from webcrawl.core.terminal import counted, duration, printable_lines, size
from webcrawl.results.tables import shown as as_cell

_LABELS = {"broken": "broken links", "pagerank": "PageRank", "robots_txt": "robots.txt"}


def shown(value: Any) -> Any:
    """Spell out control characters in all that a template prints, so none can reorder a line."""
    if isinstance(value, Markup):
        return value
    return printable_lines(value) if isinstance(value, str) else "" if value is None else value


def seconds(value: float) -> str:
    return f"{value:.2g} s" if value < 10 else duration(value)


def when(moment: float | str) -> str:
    text = moment if isinstance(moment, str) else time.strftime("%FT%T", time.gmtime(moment))
    return f"{text[:10]} {text[11:19]} UTC"


def label(name: str) -> str:
    words = re.sub("[_-]", " ", _LABELS.get(name, name)).replace(" percent", "%")
    words = re.sub(r"\b(url|http)", lambda found: found[0].upper(), words)
    return words[:1].upper() + words[1:]


def is_web_address(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://")) and " " not in value


FILTERS: dict[str, Any] = {
    "cell": as_cell,
    "counted": counted,
    "duration": duration,
    "is_url": is_web_address,
    "label": label,
    "percent": "{:.1%}".format,
    "seconds": seconds,
    "size": size,
    "when": when,
}
