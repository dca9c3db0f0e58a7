"""Keeping secrets out of jobs and logs, and asking for them again."""

import os
import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.options import values
from webcrawl.options.crawl_file import setting_in
from webcrawl.options.tuning import CREDENTIALS
from webcrawl.repository.job import Manifest

_PASSWORD = re.compile(r"(?<=://).*@|[?&](ssl_)?password=[^&]*", re.DOTALL)
_SECRET_PARAMS = ("password", "ssl_password")


def without_password(url: str) -> str:
    bare = _PASSWORD.sub("", url)
    return bare if "?" in bare else bare.replace("&", "?", 1)


def split_secrets(
    settings: Mapping[str, Any], hidden: Container[str] = ()
) -> tuple[dict[str, Any], list[str]]:
    """Return the settings that a job may keep, and the names of those that held a secret.

    The `hidden` ones are secrets whatever they hold, but a job always knows where its Redis is.
    """
    kept = {n: v for n, v in settings.items() if n not in hidden or n == "REDIS_URL"}
    if url := kept.get("REDIS_URL"):
        kept["REDIS_URL"] = without_password(url)
    if params := kept.get("REDIS_PARAMS"):
        kept["REDIS_PARAMS"] = {n: v for n, v in params.items() if n not in _SECRET_PARAMS}
    if not values.is_path(kept.get(CREDENTIALS)):
        kept.pop(CREDENTIALS, None)
    kept.pop("HTTPAUTH_PASS", None)
    return kept, [name for name in settings if kept.get(name) != settings[name]]


def with_secrets(manifest: Manifest, given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the job's settings, overridden by the given ones, with their secrets.

    A secret comes from the environment, or else from the job's crawl file. Only those whose names
    start with `prefix` are needed.
    """
    settings = manifest.settings | dict(given)
    for name in manifest.secrets:
        if name in given or not name.startswith(prefix):
            continue
        value, path = os.environ.get(name), manifest.sources.crawl_file
        if not (value := value or (path and setting_in(Path(path), name))):
            raise UserError(
                f"This job needs {name}, which holds a secret and so is not kept in it. "
                f"Give it again with -s {name}=..., or in the environment variable {name}."
            )
        settings[name] = value
        if name == "REDIS_PARAMS":
            settings[name] = redis_params(settings[name], "REDIS_PARAMS in the environment")
    return settings


def redis_params(value: Any, name: str) -> dict[str, Any]:
    """Parse REDIS_PARAMS. An error does not show the value, since it may hold a password."""
    try:
        return values.mapping(value)
    except ValueError as error:
        raise UserError(f"{name} cannot be used. {error}") from None
