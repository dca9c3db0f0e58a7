"""Types for the options of reports and commands. Each turns a typed word into its value."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from webcrawl.core.errors import UserError
from webcrawl.core.times import iso_time
from webcrawl.options import values
from webcrawl.urls.routes import resolve_with_route


def checked(parse: values.Parser) -> values.Parser:
    """Return a type that reports a parser's ValueError as bad input, with the parser's message."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return convert


def moment(text: str) -> str:
    """Return a date, a time or an age such as 7d in the form of the catalogue's times."""
    with suppress(ValueError, OverflowError, OSError):
        given = datetime.fromisoformat(text.strip())
        return iso_time(given.replace(tzinfo=given.tzinfo or UTC).timestamp())
    with suppress(ValueError, OverflowError, OSError):
        if (span := text.removesuffix("ago").strip())[-1:].isalpha():
            return iso_time(max(time.time() - values.seconds(span), 0))
    raise click.BadParameter(
        f"{text!r} is not a time. Give one in UTC, such as 2026-03-01 or 2026-03-01T12:30, or how "
        "long ago it was, such as 36h or 7d."
    )


def whole_url(text: str) -> str:
    if isinstance(text, str) and (url := resolve_with_route(text)):
        return url
    raise UserError(f"{text!r} is not a URL. Give the whole of it, with http:// or https://.")
