"""Recognising dates, which is all that tells one page of an empty calendar from the next."""

import re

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
