"""The filters by which the templates format values."""

import re
import time
from typing import Any

from markupsafe import Markup

from webcrawl.core.terminal import counted, duration, printable_lines, size
from webcrawl.results.reports.wording import heading_of, in_words
from webcrawl.results.tables import shown as as_cell

_LABELS = {"robots_txt": "robots.txt", "invalid_json_ld": "invalid JSON-LD"}
_LABELS |= {"broken_og_image": "broken Open Graph image", "broken_css_url": "broken URL in CSS"}
_TITLES = {"broken": "Broken links", "graph": "How pages link", "rank": "Page ranks"}
_TITLES |= {"orders": "Crawl orders", "host-graph": "Links between hosts"}


def shown(value: Any) -> Any:
    """Spell out control characters in all that a template prints, so none can reorder a line."""
    if isinstance(value, Markup):
        return value
    return printable_lines(value) if isinstance(value, str) else "" if value is None else value


def seconds(value: float) -> str:
    return f"{value:.2g} s" if value < 10 else duration(value)


def per_time(rate: float) -> str:
    count, period = (
        (f"{rate:,.0f}", "second")
        if rate >= 2
        else (f"{60 * rate:.2g}" if rate < 1 else f"{60 * rate:.0f}", "minute")
    )
    return f"{count} requests a {period}"


def roughly(seconds: float) -> str:
    """Return a time to come without the seconds that no estimate knows."""
    return duration(seconds if seconds < 100 else round(seconds / 60) * 60).removesuffix(" 0 s")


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
    "heading": lambda column: heading_of(column) or label(column),
    "in_words": in_words,
    "per_time": per_time,
    "roughly": roughly,
    "title_of": lambda report: _TITLES.get(report) or label(report),
    "is_url": is_web_address,
    "label": label,
    "percent": "{:.1%}".format,
    "seconds": seconds,
    "size": size,
    "when": when,
}
