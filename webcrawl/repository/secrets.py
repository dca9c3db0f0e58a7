"""Keeping secrets out of jobs and logs, and asking for them again."""

import os
import re
from collections.abc import Mapping
from typing import Any

from webcrawl.core.errors import UserError
from webcrawl.options import values
from webcrawl.options.tuning import CREDENTIALS
from webcrawl.repository.job import Manifest

_PASSWORD = re.compile(r"(?<=://).*@|[?&](ssl_)?password=[^&]*", re.DOTALL)
_SECRET_PARAMS = ("password", "ssl_password")


def without_password(url: str) -> str:
    bare = _PASSWORD.sub("", url)
    return bare if "?" in bare else bare.replace("&", "?", 1)


def split_secrets(settings: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the settings that a job may keep, and the names of those that held a secret."""
    kept = dict(settings)
    if url := kept.get("REDIS_URL"):
        kept["REDIS_URL"] = without_password(url)
    if params := kept.get("REDIS_PARAMS"):
        kept["REDIS_PARAMS"] = {n: v for n, v in params.items() if n not in _SECRET_PARAMS}
    if not _is_path(kept.get(CREDENTIALS)):
        kept.pop(CREDENTIALS, None)
    kept.pop("HTTPAUTH_PASS", None)
    return kept, [name for name in settings if kept.get(name) != settings[name]]


def _is_path(value: Any) -> bool:
    return isinstance(value, str) and not value.lstrip().startswith(("{", "["))


def with_secrets(manifest: Manifest, given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the job's settings, overridden by the given ones, with secrets from the environment.

    Only the secrets whose names start with `prefix` are needed.
    """
    settings = manifest.settings | dict(given)
    for name in manifest.secrets:
        if name in given or not name.startswith(prefix):
            continue
        if not os.environ.get(name):
            raise UserError(
                f"This job needs {name}, which holds a secret and so is not kept in it. "
                f"Give it again with -s {name}=..., or in the environment variable {name}."
            )
        settings[name] = os.environ[name]
        if name == "REDIS_PARAMS":
            settings[name] = redis_params(settings[name], "REDIS_PARAMS in the environment")
    return settings


def redis_params(value: Any, name: str) -> dict[str, Any]:
    """Parse REDIS_PARAMS. An error does not show the value, since it may hold a password."""
    try:
        return values.mapping(value)
    except ValueError as error:
        raise UserError(f"{name} cannot be used. {error}") from None
