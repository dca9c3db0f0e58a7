"""Taking keys apart, and the patterns that they fall into."""

import re
from typing import NamedTuple, Self

from webcrawl.urls.resolve import origin_of, target_of

_TOKEN = re.compile(r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])\w{8,}|[\w%-]*\w{16}[\w%-]*|[0-9a-f-]{36}")
_DIGITS = re.compile(r"-?\d+")
_ESCAPE_OR_DIGITS = re.compile(r"(%[0-9A-F]{2})|\d+")


class Address(NamedTuple):
    origin: str
    path: str
    arguments: tuple[str, ...]  # name=value

    @classmethod
    def of(cls, key: str) -> Self:
        path, _, query = target_of(key).partition("?")
        return cls(origin_of(key), path, tuple(query.split("&")) if query else ())

    def __str__(self) -> str:
        return self.origin + self.path + (f"?{'&'.join(self.arguments)}" if self.arguments else "")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(name_of, self.arguments)))

    def value(self, name: str) -> str:
        return ",".join(a.partition("=")[2] for a in self.arguments if name_of(a) == name)

    def without(self, *names: str) -> Self:
        return self._replace(arguments=tuple(a for a in self.arguments if name_of(a) not in names))

    @property
    def path_shape(self) -> str:
        """The path with # for each number, and * for each segment that looks made up."""
        return "/".join("*" if is_token(s) else _without_numbers(s) for s in self.path.split("/"))

    @property
    def shape(self) -> str:
        names = "&".join(_DIGITS.sub("#", name) for name in self.names)
        return self.origin + self.path_shape + (f"?{names}" if names else "")

    def extends(self, other: "Address") -> bool:
        """Whether this path is the other's, or its folder's, and then some."""
        stem = other.path.rpartition("/")[0] if "." in other.path.rpartition("/")[2] else other.path
        deeper = self.path.rstrip("/").count("/") > other.path.rstrip("/").count("/")
        return (
            deeper and self.origin == other.origin and self.path.startswith(stem.rstrip("/") + "/")
        )


def name_of(argument: str) -> str:
    return argument.partition("=")[0]


def is_token(value: str) -> bool:
    """Whether a value looks like a session's or a hash, rather than a word or a serial number."""
    return 8 <= len(value) <= 512 and _TOKEN.fullmatch(value) is not None


def _without_numbers(segment: str) -> str:
    return _ESCAPE_OR_DIGITS.sub(lambda found: found[1] or "#", segment)
