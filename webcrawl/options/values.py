"""Reading the values that people type. Each function raises ValueError with what it expected."""

import ipaddress
import json
import mimetypes
import os
import re
from collections.abc import Callable, Iterable
from configparser import ConfigParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from webcrawl.core.errors import suggestion
from webcrawl.core.media_types import DOCX, ENDINGS, PPTX, XLSX
from webcrawl.core.text_files import decode_file
from webcrawl.urls.resolve import host_of, resolve_site, try_resolve

Parser = Callable[[Any], Any]

_QUANTITY = re.compile(r"\s*([0-9][0-9_]*\.?[0-9]*|\.[0-9]+)\s*([a-z]*)\s*")
_BETWEEN_PLACES = re.compile(r",?\s+|,(?=https?://)|(?<=\.html),|(?<=\.txt),")
_BY_ENDING = {ending: kind for kind, ending in ENDINGS.items()}
_BY_ENDING |= {".word": DOCX, ".excel": XLSX, ".powerpoint": PPTX, ".image": "image/*"}
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {
    "": 1,
    "b": 1,
    **{unit + b: 1000 ** (n + 1) for n, unit in enumerate("kmgt") for b in ("", "b")},
    **{unit + "ib": 1024 ** (n + 1) for n, unit in enumerate("kmgt")},
}


def whole_number(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"\s*[0-9]+(_[0-9]+)*\s*", str(value)) or int(value) < least:
            raise ValueError(f"Give a whole number, {least} or more.")
        return int(value)

    return parse


def seconds(value: Any) -> float:
    return _quantity(value, _SECONDS, "Give a number of seconds, or a time such as 10m or 2h.")


def seconds_or_forever(value: Any) -> float:
    if str(value).strip().lower() == "forever":
        return 1e18
    return _quantity(value, _SECONDS, "Give a time such as 10m or 2h, or the word forever.")


def size(value: Any) -> int:
    return int(_quantity(value, _BYTES, "Give a number of bytes, or a size such as 500MB."))


def _quantity(value: Any, units: dict[str, Any], expected: str) -> float:
    found = _QUANTITY.fullmatch(f"{value:f}" if isinstance(value, float) else str(value).lower())
    with suppress(KeyError, ValueError):
        if found and (amount := float(found[1]) * float(units[found[2]])) <= 1e18:
            return amount
    raise ValueError(expected)


def positive(parse: Parser) -> Parser:
    def parse_positive(value: Any) -> Any:
        if not (amount := parse(value)):
            raise ValueError("Give more than 0.")
        return amount

    return parse_positive


def share(value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 < float(value) <= 1:
            return float(value)
    raise ValueError("Give a number above 0 and at most 1.")


def flag(value: Any) -> bool:
    if (state := ConfigParser.BOOLEAN_STATES.get(str(value).strip().lower())) is None:
        raise ValueError("Give true or false.")
    return state


def one_of(words: Iterable[str]) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        word = str(value).strip().lower()
        if word not in words:
            raise ValueError(suggestion(word, words))
        return word

    return parse


def pattern(value: Any) -> str:
    """Parse a regular expression, or a list of them of which any may match."""
    try:
        return re.compile(_any_of(value) if isinstance(value, list) else str(value)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"It is not a regular expression: {error}.") from None


def _any_of(patterns: list[Any]) -> str:
    """Join patterns. A flag such as (?i) may stand only at the start, so it gets a group."""
    return "|".join(re.sub(r"(?s)^\(\?([aimsux]+)\)(.*)", r"(?\1:\2)", str(p)) for p in patterns)


def header_text(value: Any) -> str:
    if not str(value).isprintable():
        raise ValueError("It must be one line of text.")
    return str(value).strip()


def words(value: Any) -> str:
    return " ".join(str(value).encode(errors="replace").decode().split())


def url(value: Any) -> str:
    if not (found := try_resolve(str(value).strip())):
        raise ValueError("Give a whole URL, with http:// or https://.")
    if "@" in str(value).partition("//")[2].partition("/")[0]:
        raise ValueError("A password belongs in WEBCRAWL_CREDENTIALS.")
    return found


def urls_or_files(value: Any) -> tuple[str, ...]:
    """Parse URLs and paths that are separated by spaces or commas.

    A file's name may hold those characters if it is the only value.
    """
    if isinstance(value, str):
        value = [value] if os.path.isfile(value) else _BETWEEN_PLACES.split(value.strip())  # noqa: PTH113
    return tuple(dict.fromkeys(url(v) if "://" in v else file_path(v) for v in value if v))


def class_path(value: Any) -> str:
    path = f"{value.__module__}.{value.__qualname__}" if callable(value) else str(value)
    if not re.fullmatch(r"\w+(\.\w+)*[.:]\w+", path):
        raise ValueError(
            "Name a class or a function with its module, as in myproject.orders.Shortest."
        )
    return path


def converters(value: Any) -> dict[str, str]:
    return {media_type(kind): class_path(path) for kind, path in mapping(value).items()}


def language(value: Any) -> str:
    if not (found := re.fullmatch(r"([a-z]{2,3})([-_].*)?", str(value).lower())):
        raise ValueError(f"{value!r} is not a language's code, such as en or de.")
    return found[1]


def name(value: Any) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", str(value), re.ASCII):
        raise ValueError("Use letters, digits, dots, hyphens and underscores only.")
    return str(value)


def list_of(parse: Parser) -> Callable[[Any], tuple[Any, ...]]:
    def parse_all(value: Any) -> tuple[Any, ...]:
        members = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
        return tuple(dict.fromkeys(map(parse, members)))

    return parse_all


def host(value: Any) -> str:
    text = str(value).strip()
    if (found := resolve_site(text)) is None or "*" in host_of(found):
        raise ValueError(f"{text!r} is not a host's name, such as example.org.")
    return host_of(found)


def network(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(str(value).strip(), strict=False))
    except ValueError:
        raise ValueError(f"{value!r} is not a network, such as 10.0.0.0/8.") from None


def file_path(value: Any) -> str:
    """Return the absolute path, so that a resume finds the file from any directory."""
    return str(Path(value).expanduser().absolute())


def storage(value: Any) -> str:
    """Parse the place of a shared storage: a folder, or a bucket with an optional prefix."""
    scheme, is_url, rest = str(value).strip().partition("://")
    if not (is_url or scheme.lower().startswith("s3:")) or scheme.lower() == "file":
        return file_path(rest if is_url else scheme)
    if scheme.lower() != "s3" or not re.fullmatch(r"[\w.-]+(/[^?#]*)?", rest):
        raise ValueError(
            "Give a folder, or s3://BUCKET/PREFIX. A server other than Amazon's goes in "
            "AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return "s3://" + "/".join(filter(None, rest.split("/")))


def media_type(value: Any) -> str:
    """Parse a media type such as text/html or image/*, or a file's extension such as pdf."""
    word = str(value).strip().lower()
    if re.fullmatch(r"[\w.+-]+/([\w.+-]+|\*)|\*/\*", word):
        return word
    ending = f".{word.lstrip('.')}"
    if known := _BY_ENDING.get(ending) or mimetypes.guess_type(f"file{ending}")[0]:
        return known
    raise ValueError(f"{word!r} is not a media type, such as text/html, image/* or pdf.")


def is_path(value: Any) -> bool:
    """Return whether the value of a setting that takes JSON is the path of a file that holds it."""
    return isinstance(value, str | Path) and not str(value).lstrip().startswith(("{", "["))


def mapping(value: Any) -> dict[str, Any]:
    """Parse a dict, a JSON object, or the path of a file that holds one."""
    try:
        if isinstance(value, str | Path):
            if is_path(value):
                value = decode_file(Path(value).expanduser().read_bytes())
            value = json.loads(str(value))
        if hasattr(value, "keys"):
            return dict(value)
    except OSError as error:
        raise ValueError(f"It is neither JSON nor a readable file: {error.strerror}.") from None
    except ValueError as error:
        raise ValueError(f"It is not valid JSON: {error}.") from None
    raise ValueError("Give a JSON object, or the path of a file that holds one.")


def selector(value: Any) -> str:
    """Return a CSS selector, or a list of them joined into one."""
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError  # Few commands need it.

    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    try:
        LexborHTMLParser("<p>").css(text)
    except SelectolaxError:
        raise ValueError("Give a CSS selector, such as #content or .toc, .edit.") from None
    return text
