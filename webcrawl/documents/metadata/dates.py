"""Reading a date as pages write it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = (
    "jan january januar janvier enero gennaio jänner",
    "feb february februar février febrero febbraio",
    "mar march märz mars marzo",
    "apr april avril abril aprile",
    "may mai mayo maggio",
    "jun june juni juin junio giugno",
    "jul july juli juillet julio luglio",
    "aug august août agosto",
    "sep sept september septembre septiembre settembre",
    "oct october okt oktober octobre octubre ottobre",
    "nov november novembre noviembre",
    "dec december dez dezember décembre diciembre dicembre",
)
_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_YEAR, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAME = r"(?P<month>[^\W\d]{3,10})\.?"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)",
        rf"{_DAY} ?(?:de |of )?{_NAME},? (?:de )?{_YEAR}",
        rf"\b{_NAME} {_DAY},? {_YEAR}",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        # With slashes, the day and the month can be told apart only if one is over 12.
        rf"(?P<day>1[3-9]|[23]\d)/(?P<month>\d\d?)/{_YEAR}",
        rf"(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/{_YEAR}",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
]
_HAS_YEAR = re.compile(_YEAR)


def date_in(text: str | None) -> str | None:
    """Return the first date in a text, as YYYY-MM-DD."""
    if not (text and _HAS_YEAR.search(text)):
        return None
    return min(_dates(text.lower()), default=(0, None))[1]


def _dates(text: str) -> Iterator[tuple[int, str]]:
    for found in (found for form in _FORMS for found in form.finditer(text)):
        month = _NUMBERS.get(found["month"], found["month"])
        with suppress(ValueError):
            day = date(int(found["year"]), int(month), int(found["day"]))
            if day.year > 1970 or day.month > 1:  # The first day of Unix time stands for none.
                yield found.start(), day.isoformat()
