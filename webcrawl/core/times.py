"""The form in which the catalogue, the archive and exports write a time."""

from datetime import UTC, datetime

DAY = 86400.0


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")[:-6] + "Z"
