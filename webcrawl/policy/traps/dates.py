"""Recognising dates, which is all that tells one page of an empty calendar from the next."""

import re
from collections.abc import Iterator
from itertools import pairwise

from webcrawl.documents.figures import figures_in

_MONTHS = """
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    januar februar märz mai juni juli oktober dezember
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
    janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
    januari februari maart mei augustus
"""
_DAYS = """
    monday tuesday wednesday thursday friday saturday sunday week
    mon tue tues wed thu thur thurs fri sat sun mo tu we th fr sa su
    montag dienstag mittwoch donnerstag freitag samstag sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    lunes martes miércoles jueves viernes sábado domingo
"""
_NAMES = frozenset((_MONTHS + _DAYS).split())

_NUMERIC_DATE = r"\b\d{4}[-/.年]\d\d?([-/.月]\d\d?)?(?!\d)|\b\d\d?[-/.](\d\d?[-/.])?\d{4}\b"
_IN_TEXT = re.compile(rf"{_NUMERIC_DATE}|\b({'|'.join(_MONTHS.split())})\b[\W\d]{{1,6}}\d{{4}}\b")
_IN_URL = re.compile(
    rf"{_NUMERIC_DATE}|\b(19|20)\d\d[01]\d[0-3]\d\b|\b(cal|agenda|year|month|week|day|date)\b|[ck]alend"
)
_PART_OF_A_DATE = re.compile(r"([0-5]?\d|[12]\d{3})(st|nd|rd|th)?")
_WORD = re.compile(r"\d+[.,]\d+|[^\W\d_]+|\d+(?:st|nd|rd|th)?")
_DATE_AND_TIME = re.compile(rf"{_NUMERIC_DATE}|\d\d?:\d\d(:\d\d)?")
_NAME = "|".join(_NAMES | {"day", "kw", "cw"})
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
# This matches a date in words, and the number of a week or of a day.
_IN_WORDS = re.compile(
    rf"(\b{_DAY}( ?[-\u2013] ?{_DAY})? (of |de )?)?"
    rf"\b({_NAME})\b\.?,?( \d+(st|nd|rd|th)?\b(?![.,]\d),?){{0,2}}"
)
_YEAR_OR_DATE = re.compile(rf"\W*(({_NUMERIC_DATE})|(1[6-9]|2[0-4])\d\d)")
_DAYS_OF_A_MONTH = frozenset(map(str, range(1, 29)))


def is_date(figure: str) -> bool:
    return _YEAR_OR_DATE.fullmatch(figure) is not None


def undated_figures(text: str, target: str) -> list[str]:
    """Return the figures of a page about a date, without those that any calendar would show."""
    given = {word.lstrip("0") for word in words_of(target)}
    figures = list(figures_in(_IN_WORDS.sub(" ", text.lower())))
    if _DAYS_OF_A_MONTH.issubset(figures):
        given.update(map(str, range(54)))
    days = {figures[place] for place in _places_of_weeks(figures)}
    figures = [f for f in figures if not (f.lstrip("0") in given or f in days or is_date(f))]
    is_clock = len(figures) == 1 and ":" in figures[0]
    return [] if is_clock else figures


def _places_of_weeks(figures: list[str]) -> Iterator[int]:
    """Yield the places of the figures that count five days in a row."""
    days = [int(figure) if figure.isdecimal() and len(figure) < 3 else -9 for figure in figures]
    follows = [b == a + 1 or (a >= 28 and b == 1) for a, b in pairwise(days)]
    for start in range(len(follows) - 3):
        if all(follows[start : start + 4]):
            yield from range(start, start + 5)


def in_url(target: str) -> bool:
    return _IN_URL.search(target.lower().replace("_", " ")) is not None


def in_text(text: str) -> bool:
    return _IN_TEXT.search(text.lower()) is not None


def words_of(line: str) -> list[str]:
    return _WORD.findall(line.lower())


def undated_words(line: str) -> list[str]:
    """Return the words of a line that are not part of a date.

    A bare number is taken for a day or a year if the line names a month or a weekday, or holds only
    such numbers.
    """
    words = words_of(_DATE_AND_TIME.sub(" ", line))
    others = [word for word in words if not _PART_OF_A_DATE.fullmatch(word)]
    if others and _NAMES.isdisjoint(others):
        return words
    return [word for word in others if word not in _NAMES]
