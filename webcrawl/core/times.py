"""Reading dates, and writing times as the catalogue, the archive and exports have them."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

DAY = 86400.0


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")[:-6] + "Z"


def parse_time(text: str, *, iso: bool = False) -> float | None:
    """Return the time of an RFC 5322 date, or with `iso` also of an ISO 8601 one, or else None."""
    parsers = (datetime.fromisoformat, parsedate_to_datetime) if iso else (parsedate_to_datetime,)
    for parse in parsers:
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
