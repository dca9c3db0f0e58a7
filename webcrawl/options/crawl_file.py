"""The crawl file: a crawl's arguments, its settings and what differs by site, in TOML."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webcrawl.core.errors import UserError, suggestion
from webcrawl.core.text_files import decode_file
from webcrawl.options import values
from webcrawl.options.arguments import OPTIONS, parse_options
from webcrawl.options.sites import Site, parse_site, with_underscores
from webcrawl.options.tuning import PATH_SETTINGS

_SECTIONS = ("job", "seeds", "settings", "site")
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")


@dataclass(frozen=True)
class CrawlFile:
    """A file's content, with its variables filled in and its paths made absolute."""

    job: str | None = None
    seeds: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    spider_arguments: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    from_environment: frozenset[str] = frozenset()  # These settings have a variable in them.


def read_crawl_file(path: Path, spider_arguments: Collection[str] = ()) -> CrawlFile:
    """Read and check a file. `spider_arguments` names those that the spider adds to ours."""
    with _errors_in(path):
        written = _table(path)
        top, folder = with_underscores(_filled(written)), path.absolute().parent
        _check_names(top, [*_SECTIONS, *OPTIONS, *spider_arguments])
        if isinstance(top.get("own"), bool):
            raise UserError(
                'At the top, own names hosts: own = ["example.org"]. A site takes true.'
            )
        if not isinstance(settings := top.get("settings", {}), dict):
            raise UserError("settings is a table, which begins with the line [settings].")
        sites = _listed(top.get("site", []))
        if not all(isinstance(site, dict) for site in sites):
            raise UserError("Each site is a table, which begins with the line [[site]].")
        sites = [_with_paths(site, folder) for site in sites]
        top = _with_paths(top, folder)
        job = top.get("job") or settings.get("JOBDIR")
        return CrawlFile(
            job=_beside(folder, job) if job else None,
            seeds=top.get("seeds", []),
            options=parse_options({name: top[name] for name in OPTIONS if name in top}),
            spider_arguments={name: top[name] for name in spider_arguments if name in top},
            settings={name: _setting(name, value, folder) for name, value in settings.items()},
            sites=[parse_site(site, number) for number, site in enumerate(sites, 1)],
            from_environment=frozenset(
                name for name, value in settings.items() if value != written["settings"][name]
            ),
        )


def setting_in(path: Path, name: str) -> Any:
    """Return one setting of a file, or None, without needing the variables that the rest names."""
    with _errors_in(path):
        settings = _table(path).get("settings") if path.is_file() else None
        return _filled(settings.get(name)) if isinstance(settings, dict) else None


@contextmanager
def _errors_in(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"The crawl file {path} cannot be used. {error}") from None


def _table(path: Path) -> dict[str, Any]:
    try:
        lines = decode_file(path.read_bytes()).splitlines()
        return tomllib.loads("\n".join([*lines, ""]))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"It is not valid TOML: {error}.{_hint(error, lines)}") from None
    except (OSError, ValueError) as error:
        raise UserError(f"It cannot be read: {getattr(error, 'strerror', error)}.") from None


def _hint(error: Exception, lines: list[str]) -> str:
    """Return advice on the line that has a mistake. It is not quoted, as it may hold a password."""
    place = re.search(r"line (\d+)", str(error))
    line = "".join(lines[int(place[1]) - 1 :][:1]) if place else ""
    if re.search("[\u201c\u201d\u2018\u2019]", line):
        return " That line has curly quotes. Use straight ones."
    if "\\" in line:
        return " Put a pattern or a path that has a backslash in 'single quotes'."
    return ' Text goes in "quotes".' if "Invalid value" in str(error) else ""


def _filled(value: Any) -> Any:
    """Return the value with each ${NAME} in it replaced from the environment."""
    if isinstance(value, dict):
        return {name: _filled(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(_filled, value))
    return _VARIABLE.sub(_variable, value) if isinstance(value, str) else value


def _variable(found: re.Match[str]) -> str:
    is_escaped, name = found.groups()
    if not is_escaped and name not in os.environ:
        raise UserError(f"It names the environment variable {name}, which is not set.")
    return found[0][1:] if is_escaped else os.environ[name]


def _check_names(top: Mapping[str, Any], known: list[str]) -> None:
    for name in (name for name in top if name not in known):
        if name.isupper():
            raise UserError(f"{name} is a setting, so it belongs under [settings].")
        if name in ("login", "headers"):
            raise UserError(f"{name} belongs to a site, as in [site.{name}] under a [[site]].")
        raise UserError(f"There is no key called {name!r}. {suggestion(name, known)}")


def _setting(name: str, value: Any, folder: Path) -> Any:
    if name.replace("-", "_") in (*OPTIONS, *_SECTIONS):
        raise UserError(f"{name} is no setting. It belongs at the top, above [settings].")
    is_path = name in PATH_SETTINGS and value and values.is_path(value) and "://" not in str(value)
    return _beside(folder, value) if is_path else value


def _with_paths(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return a table in which seeds and examples that are files have their whole paths."""

    def place(text: str) -> str:
        return path if os.path.isfile(path := _beside(folder, text)) else text  # noqa: PTH113

    found = dict(table)
    if "seeds" in table:
        found["seeds"] = [place(str(seed)) for seed in _listed(table["seeds"])]
    if isinstance(examples := table.get("examples"), list | str):
        is_one = isinstance(examples, str)
        found["examples"] = place(str(examples)) if is_one else [place(str(e)) for e in examples]
    return found


def _beside(folder: Path, path: Any) -> str:
    return str(folder / os.path.expanduser(str(path)))  # noqa: PTH111


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
