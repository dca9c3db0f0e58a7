"""The WEBCRAWL_* settings: each field below is the setting of that name in upper case."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from webcrawl import __version__
from webcrawl.core.errors import UserError, suggestion
from webcrawl.core.times import DAY
from webcrawl.options import values
from webcrawl.options.arguments import OPTIONS as ARGUMENTS
from webcrawl.options.hosts import parse_hosts, parse_scopes
from webcrawl.options.values import Parser
from webcrawl.urls.seeds import without_passwords

PREFIX = "WEBCRAWL_"
OPTIONS = "WEBCRAWL_OPTIONS"  # It holds the arguments, for a spider that has its own use for -a.
CREDENTIALS = "WEBCRAWL_CREDENTIALS"  # It is a secret, so it has no field.
CONFIG = "WEBCRAWL_CONFIG"  # It names the crawl file, as the argument `config` does.
HOSTS, SCOPES = "WEBCRAWL_HOSTS", "WEBCRAWL_SCOPES"
_WITHOUT_FIELDS = (OPTIONS, CREDENTIALS, CONFIG)


def _setting(default: Any, parse: Parser, *, local: bool = False) -> Any:
    """Declare a setting. A worker takes it over from its fleet, unless it is `local`."""
    return field(default_factory=lambda: default, metadata={"parse": parse, "local": local})


_count = values.whole_number(1)


@dataclass(frozen=True)
class Tuning:
    contact: str = _setting("", values.header_text)
    hosts: dict[str, dict[str, Any]] = _setting({}, parse_hosts)
    scopes: dict[str, str] = _setting({}, parse_scopes)
    follow_nofollow: bool = _setting(False, values.flag)
    follow_moved_seeds: bool = _setting(False, values.flag)

    sitemaps: bool | None = _setting(None, values.flag)
    not_traps: str | None = _setting(None, values.pattern)
    not_actions: str | None = _setting(None, values.pattern)

    # It is local, so that data in Redis can never cause an import.
    order: str | None = _setting(None, values.class_path, local=True)
    random_seed: int = _setting(0, values.whole_number(0))
    rescore_growth: float = _setting(0.1, values.share)
    demote_spam: bool = _setting(False, values.flag)

    relevance_threshold: float = _setting(0.3, values.share)
    tunnel_depth: int = _setting(3, values.whole_number(0))
    barren_after: int = _setting(40, values.whole_number(0))
    learn_links: bool = _setting(False, values.flag)
    classifier: str | None = _setting(None, values.file_path, local=True)
    searxng_url: str | None = _setting(None, values.url, local=True)
    searxng_results: int = _setting(30, _count, local=True)

    refresh_share: float = _setting(0.5, values.share)
    max_age: float = _setting(DAY, values.positive(values.seconds))
    refresh_budget: int | None = _setting(None, _count)
    min_interval: float = _setting(DAY / 24, values.positive(values.seconds))
    max_interval: float = _setting(30 * DAY, values.positive(values.seconds))

    converters: dict[str, str] = _setting({}, values.converters, local=True)
    browser: str | None = _setting(None, str, local=True)
    browser_sandbox: bool = _setting(True, values.flag, local=True)
    browser_tabs: int = _setting(4, _count, local=True)
    browser_memory: int = _setting(2 * 10**9, values.size, local=True)
    render_steps: int = _setting(100, _count)
    render_timeout: float = _setting(30.0, values.positive(values.seconds))

    allow_networks: tuple[str, ...] = _setting((), values.list_of(values.network))
    ip_concurrency: int = _setting(8, _count)
    ip_rate: int = _setting(20, values.whole_number(0))
    ca_file: str | None = _setting(None, values.file_path, local=True)
    cookies_file: str | None = _setting(None, values.file_path, local=True)

    patience: float = _setting(600.0, values.seconds)
    back_off: float = _setting(0.5, values.seconds)
    check_spells: bool = _setting(True, values.flag)
    max_wait: float = _setting(300.0, values.seconds)

    lease_time: float = _setting(20.0, values.positive(values.seconds))
    wait_for_urls: float = _setting(0.0, values.seconds_or_forever)
    minhash_permutations: int = _setting(200, _count)
    shingle_size: int = _setting(4, _count)
    duplicate_threshold: float = _setting(0.8, values.share)
    duplicate_min_words: int = _setting(20, _count)

    storage: str | None = _setting(None, values.storage)
    piece_size: int = _setting(32 * 10**6, values.positive(values.size))
    piece_age: float = _setting(10.0, values.positive(values.seconds))

    warc_size: int = _setting(10**9, values.size, local=True)
    min_free_space: int = _setting(256 * 10**6, values.size, local=True)
    redis_shards: int = _setting(16, _count, local=True)
    readers: int | None = _setting(None, _count, local=True)
    read_timeout: float = _setting(20.0, values.seconds, local=True)
    progress_interval: float = _setting(15.0, values.seconds, local=True)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        parsed = {}
        for name, value in settings.items():
            if not name.startswith(PREFIX) or name in _WITHOUT_FIELDS:
                continue
            if name not in SETTINGS:
                hint = suggestion(name, [*SETTINGS, *_WITHOUT_FIELDS])
                if (argument := name.removeprefix(PREFIX).lower()) in {"seeds", *ARGUMENTS}:
                    hint = f"Did you mean -a {argument}=...?"
                raise UserError(f"There is no setting called {name}. {hint}")
            if value not in (None, ""):
                parsed[SETTINGS[name].name] = checked(name, value, SETTINGS[name].metadata["parse"])
        return cls(**parsed)

    @property
    def user_agent(self) -> str:
        return f"webcrawl/{__version__}" + (f" (+{self.contact})" if self.contact else "")

    def by_host(self, option: str) -> list[tuple[str, Any]]:
        """Return the hosts that have their own value of an option, each with that value."""
        return sorted((host, own[option]) for host, own in self.hosts.items() if option in own)

    def check_intervals(self) -> None:
        if self.min_interval > self.max_interval:
            raise UserError(
                f"WEBCRAWL_MIN_INTERVAL ({self.min_interval:,.0f} s) is longer than "
                f"WEBCRAWL_MAX_INTERVAL ({self.max_interval:,.0f} s). Set the other one too."
            )


SETTINGS = {PREFIX + setting.name.upper(): setting for setting in fields(Tuning)}
FLEET_SETTINGS = {"USER_AGENT"} | {n for n, s in SETTINGS.items() if not s.metadata["local"]}
PATH_SETTINGS = {"JOBDIR", "LOG_FILE", "REDIS_PARAMS", OPTIONS, CREDENTIALS, HOSTS, SCOPES} | {
    name
    for name, setting in SETTINGS.items()
    if setting.metadata["parse"] in (values.file_path, values.converters, values.storage)
}


def with_one_aim(given: dict[str, Any]) -> dict[str, Any]:
    """Return the settings so that a newly given age limit replaces the job's refresh budget."""
    if "WEBCRAWL_MAX_AGE" in given and given.get("WEBCRAWL_REFRESH_BUDGET"):
        raise UserError("Give either WEBCRAWL_MAX_AGE or WEBCRAWL_REFRESH_BUDGET, and not both.")
    return given | ({"WEBCRAWL_REFRESH_BUDGET": None} if "WEBCRAWL_MAX_AGE" in given else {})


def checked(name: str, value: Any, parse: Parser) -> Any:
    try:
        return parse(value)
    except ValueError as error:
        shown = without_passwords(value) if isinstance(value, str) and "://" in value else value
        raise UserError(f"The setting {name}={shown!r} cannot be used. {error}") from None
