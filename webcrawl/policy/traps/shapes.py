"""Taking keys apart, and the patterns that they fall into."""

import re
from functools import lru_cache
from typing import NamedTuple, Self

from webcrawl.urls.resolve import origin_of, target_of

_TOKEN = re.compile(r"(?=\w*\d)(?=\w*[A-Za-z])\w{8,}+|(?=.*?\w{16})[\w%-]++|[0-9a-f-]{36}")
_TOKEN_WITHIN = re.compile(r"(?<![0-9A-Za-z])(?=[A-Za-z]*+\d)[0-9A-Za-z]{16,}+")
_PATH_PARAMETER = re.compile(r";[\w.-]+=[^;/]*")
_FILE = re.compile(
    r"\.(?!([sxp]?html?|php|aspx?|jsp|cgi|ics|rss|atom|xml|json)$)[a-z]\w{0,4}$", re.I
)
_DIGITS = re.compile(r"-?\d+")
_ESCAPE_OR_DIGITS = re.compile(r"(%[0-9A-F]{2})|\d+")


class Address(NamedTuple):
    origin: str
    path: str
    arguments: tuple[str, ...]  # name=value from the query, and ;name=value from the path

    @classmethod
    def of(cls, key: str) -> Self:
        # A route continues the path, and only its own query has arguments.
        page, mark, route = target_of(key).rpartition("#")
        path, _, query = route.partition("?")
        path = page + mark + path
        arguments = query.split("&") if query else []
        if ";" in path:
            arguments[:0], path = _PATH_PARAMETER.findall(path), _PATH_PARAMETER.sub("", path)
        return cls(origin_of(key), path, tuple(arguments))

    def __str__(self) -> str:
        in_path = "".join(a for a in self.arguments if a.startswith(";"))
        query = "&".join(a for a in self.arguments if not a.startswith(";"))
        return self.origin + self.path + in_path + (f"?{query}" if query else "")

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(name_of, self.arguments)))

    def value(self, name: str) -> str:
        return ",".join(a.partition("=")[2] for a in self.arguments if name_of(a) == name)

    def without(self, *names: str) -> Self:
        return self._replace(arguments=tuple(a for a in self.arguments if name_of(a) not in names))

    @property
    def path_shape(self) -> str:
        """Return the path with # for each number, and * for each token."""
        return _path_shape(self.path)

    @property
    def shape(self) -> str:
        names = "&".join(_DIGITS.sub("#", name) for name in self.names)
        return self.origin + self.path_shape + (f"?{names}" if names else "")

    def extends(self, other: "Address") -> bool:
        """Return whether this path continues the other's, or that of its folder."""
        stem = other.path.rpartition("/")[0] if "." in other.path.rpartition("/")[2] else other.path
        deeper = self.path.rstrip("/").count("/") > other.path.rstrip("/").count("/")
        within = self.origin == other.origin and self.path.startswith(stem.rstrip("/") + "/")
        return deeper and within

    def varies(self, other: "Address") -> bool:
        """Return whether this path is the other's with one segment added or changed."""
        ours, theirs = self.segments, other.segments
        return (
            len(ours) >= max(len(theirs), 3)
            and (self.origin, ours[:1]) == (other.origin, theirs[:1])
            and len(set(theirs) - set(ours)) <= 1
        )


def name_of(argument: str) -> str:
    return argument.partition("=")[0]


def is_file_name(key: str) -> bool:
    """Return whether a URL names a document, and not a page, a script or a calendar's feed."""
    return _FILE.search(target_of(key)) is not None and "?" not in key


def is_token(value: str) -> bool:
    """Return whether a value looks like a session's id or a hash, and not a word or a number."""
    return 8 <= len(value) <= 512 and _TOKEN.fullmatch(value) is not None


@lru_cache(maxsize=4096)
def _path_shape(path: str) -> str:
    return "/".join("*" if is_token(s) else _without_numbers(s) for s in path.split("/"))


def _without_numbers(segment: str) -> str:
    return _ESCAPE_OR_DIGITS.sub(lambda found: found[1] or "#", _TOKEN_WITHIN.sub("*", segment))
