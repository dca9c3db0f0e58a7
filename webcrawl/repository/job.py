"""The job directory: its manifest, and the lock that keeps it to one crawl at a time."""

import fcntl
import json
import os
import secrets
import shlex
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import xxhash
from platformdirs import user_cache_path

from webcrawl.core.errors import UserError
from webcrawl.core.files import check_access, forbidden, unused_path, write_whole
from webcrawl.core.formats import FORMAT as FORMAT
from webcrawl.core.formats import check_format
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning

_LOCK_PATIENCE = 1.0  # `status` holds the lock for an instant, to see whether anyone else does.


@dataclass(frozen=True)
class Sources:
    """The files that a job was given, which each start reads again."""

    crawl_file: str | None = None
    keys: list[str] = field(default_factory=list)  # The crawl file has set these at some time.
    overruled: list[str] = field(default_factory=list)  # These were typed since it was last named.
    from_environment: list[str] = field(default_factory=list)  # These settings are not kept.
    has_logins: bool = False  # The crawl file has a login or headers.
    site_options: dict[str, dict[str, Any]] = field(default_factory=dict)  # These go by host.
    site_scopes: dict[str, str | None] = field(default_factory=dict)  # These go by seed.
    seed_files: dict[str, str] = field(default_factory=dict)  # Each path has its file's stamp.
    mappings: dict[str, Any] = field(default_factory=dict)  # These settings are as they were given.

    @property
    def given_by_file(self) -> set[str]:
        """Return the keys that the crawl file decides, because nothing typed overrules them."""
        return set(self.keys).difference(self.overruled)


@dataclass(frozen=True)
class Manifest:
    """The content of job.json, which is all that a resume needs apart from secrets."""

    format: int = FORMAT
    worker: str = field(default_factory=lambda: secrets.token_hex(4))
    inode: int = 0  # A copied job can tell that it is one, because its directory has another inode.
    # This maps the worker's earlier names to the number of pages that it had under each.
    formerly: dict[str, int] = field(default_factory=dict)
    # This tells the crawl from others that had its id. A crawl that began in format 1 has none.
    crawl_token: str = ""
    spider: str = "site"
    # These name the arguments that a subclass of the spider adds.
    spider_arguments: list[str] = field(default_factory=list)
    own_spider: bool = False  # This is true unless the spider is `site` or a subclass of it.
    # The spider only follows links, so the catalogue tells what is queued.
    follows_links: bool = True
    started_at: float = 0.0  # This is the time of the latest start.
    merged: bool = False  # The job was merged from workers' directories.
    seeds: list[str] = field(default_factory=list)
    schemes: list[str] = field(default_factory=list)  # These schemes have handlers, besides HTTP's.
    found: list[str] = field(default_factory=list)  # A search engine gave these seeds.
    options: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    # These settings include the project's own.
    in_force: dict[str, Any] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)  # These settings must be given again.
    sources: Sources = field(default_factory=Sources)

    def holds_work_of(self, worker: str, pages: int) -> bool:
        return worker == self.worker or pages <= self.formerly.get(worker, -1)

    @property
    def named_urls(self) -> list[str]:
        """Return the URLs that the user has named, which may therefore be at private addresses."""
        seeds = set(self.seeds).difference(self.found) if self.found else self.seeds
        return [*seeds, *self.example_urls]

    @property
    def example_urls(self) -> list[str]:
        return [place for place in self.options.get("examples", ()) if "://" in place]

    @property
    def hosts(self) -> HostOptions:
        """Return the options that were in force at each host."""
        tuning = Tuning.from_settings(self.in_force)
        return HostOptions(Options(**parse_options(self.options)), tuning.hosts)

    @property
    def portable_options(self) -> dict[str, Any]:
        """Return the options without the one that suits only this job's machine."""
        return {name: value for name, value in self.options.items() if name != "workers"}

    @property
    def crawl_id(self) -> str:
        return str(self.options["crawl_id"])

    @property
    def redis_url(self) -> str | None:
        """Return the URL of the crawl's Redis server, without its password."""
        return self.settings.get("REDIS_URL")


class Upstream(NamedTuple):
    """What a mirror knows of the shared storage that it follows."""

    location: str
    pieces: int  # The mirror has worked this many in.
    has_redis: bool  # It takes the fleet's Redis for its frontier.
    running_until: float  # If it does not, the crawl counts as running until then.
    lacking: list[str]  # The storage lacks pages that the workers in these places have finished.


class Job:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.warc_dir = path / "warc"
        self.catalogue_path = path / "catalogue.sqlite"
        self.frontier_path = path / "frontier.sqlite"
        self.state_path = path / "state.json"
        self.roster_path = path / "workers.json"
        self.controls_path = path / "controls.json"
        self.classifier_path = path / "classifier.json"
        self.boilerplate_path = path / "boilerplate.json"
        self.cloaking_path = path / "cloaking.json"
        self.aside_dir = path / "set-aside"
        self.committed_path = path / "committed"
        self.clicks_path = path / "clicks.sqlite"
        self.log_path = path / "crawl.log"
        self.lock_path = path / "lock"
        self.publishing_lock_path = path / "publishing.lock"
        self.publishers_dir = path / "publishers"
        self.upstream_path = path / "upstream.json"
        self._manifest_path = path / "job.json"
        self._lock: IO[str] | None = None

    @property
    def name(self) -> str:
        """Return what the user types for this job: its directory, or a mirror's storage."""
        return upstream.location if (upstream := self.upstream()) else str(self.path)

    def upstream(self) -> Upstream | None:
        with suppress(OSError):
            return Upstream(*json.loads(self.upstream_path.read_bytes()))
        return None

    @property
    def small_files(self) -> list[Path]:
        """Return the files that a merge reads besides the archive and the catalogue."""
        return [self._manifest_path, self.roster_path, self.controls_path, self.classifier_path]

    @property
    def place(self) -> str:
        """Return the machine and the directory, by which a fleet's messages name a worker."""
        return f"{socket.gethostname()}:{self.path.resolve()}"

    @property
    def is_writable(self) -> bool:
        return os.access(self.path, os.W_OK)

    @property
    def search_dir(self) -> Path:
        return self._derived("search")

    @property
    def reports_dir(self) -> Path:
        return self._derived("reports")

    def _derived(self, name: str) -> Path:
        """Return a folder for what can be made again. For another user's job it is in our cache."""
        folder = self.path / name
        if os.access(folder if folder.exists() else self.path, os.W_OK):
            return folder
        identity = f"{self.path.resolve()} {self.manifest().worker}"
        cache = user_cache_path("webcrawl") / xxhash.xxh3_64_hexdigest(os.fsencode(identity))
        cache.mkdir(parents=True, exist_ok=True)
        return cache / name

    def aside(self, name: str) -> Path:
        """Return an unused path for something that is taken out of the job, but not destroyed."""
        self.aside_dir.mkdir(exist_ok=True)
        return self.aside_dir / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}-{name}"

    def committed_visits(self) -> int:
        """Return a number of visits that the catalogue has had. It may have had more since."""
        with suppress(FileNotFoundError, ValueError):
            return int(self.committed_path.read_bytes())
        return 0

    def note_committed(self, visits: int) -> None:
        """Note the number outside the catalogue, so that an older copy of that is noticed."""
        with os.fdopen(os.open(self.committed_path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.write(b"%019d\n" % visits)

    def exists(self) -> bool:
        try:
            # Since Python 3.14, `is_file` is merely false for a file that may not be looked at.
            return stat.S_ISREG(self._manifest_path.stat().st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except PermissionError:
            raise forbidden(self.path) from None

    def manifest(self) -> Manifest:
        if not self.exists():
            cause = "it has no job.json" if self.path.exists() else "it does not exist"
            raise UserError(
                f"{self.path} is not a job: {cause}. Name the directory that the crawl printed "
                "when it started, or a storage to which a worker has published."
            )
        try:
            stored = json.loads(self._manifest_path.read_bytes())
            check_format(stored["format"], f"The job {self.path}")
            return Manifest(**stored | {"sources": Sources(**stored.get("sources", {}))})
        except PermissionError:
            raise forbidden(self._manifest_path) from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{self._manifest_path} cannot be read ({error}). Restore it from a copy, or "
                "start a new job."
            ) from None

    def check_whole(self, manifest: Manifest | None = None) -> None:
        """Raise UserError if a file is missing, since SQLite would silently make an empty one."""
        is_shared = (manifest or self.manifest()).redis_url
        needed = [self.catalogue_path] + ([] if is_shared else [self.frontier_path])
        if path := next((one for one in needed if not (one.exists() and one.stat().st_size)), None):
            cure = f"run `webcrawl rebuild {shlex.quote(str(self.path))}`"
            raise UserError(f"{path} is missing or empty. Restore it from a copy, or {cure}.")

    def save(self, manifest: Manifest) -> None:
        """Write job.json in the present format, which older releases then refuse."""
        others = asdict(replace(manifest, seeds=[])) | {"format": FORMAT}
        # With `indent`, a million seeds would take seconds.
        seeds = json.dumps(manifest.seeds, separators=(",\n    ", ":"))
        text = json.dumps(others, indent=2).replace('\n  "seeds": []', f'\n  "seeds": {seeds}')
        write_whole(self._manifest_path, text + "\n")

    def lock(self) -> None:
        """Make the directory if need be, and hold it until `unlock` or the process ends."""
        if self._lock:
            return
        if self.exists():
            check_access(self.path, os.W_OK)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            file = self.lock_path.open("a+")
        except OSError as error:
            raise UserError(
                f"{self.path} cannot be used as a job directory: {error.strerror}. Choose another."
            ) from None
        give_up = time.monotonic() + _LOCK_PATIENCE
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > give_up:
                with file:
                    file.seek(0)
                    raise UserError(
                        f"The job {self.path} is in use by another crawl (process {file.read()}). "
                        "Stop that one first, or give this one a directory of its own."
                    )
            time.sleep(0.05)
        file.truncate(0)
        file.write(str(os.getpid()))
        file.flush()
        self._lock = file

    @property
    def lock_descriptor(self) -> int:
        """Return the descriptor by which a child process holds the lock together with this one."""
        assert self._lock
        return self._lock.fileno()

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock within the block, and afterwards too if it was held before."""
        with ExitStack() as stack:
            if not self._lock:
                self.lock()
                stack.callback(self.unlock)
            yield

    def is_running(self) -> bool:
        """Return whether another process holds the job's lock, or a mirror's crawl is running."""
        if upstream := self.upstream():
            return time.time() < upstream.running_until
        try:
            with self.lock_path.open() as file:
                return not self._lock and not _try_lock(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def set_aside(self) -> Path:
        """Move the job to a new name beside its old one."""
        with self.locked():
            here = self.path.resolve()
            return here.rename(unused_path(here.parent, f"{here.name}.old"))


class FollowedJob(Job):
    """The job as a follower of `workers=N` has it, whose leader holds the lock and the manifest."""

    def lock(self) -> None:
        """Do nothing, since the lock is inherited."""

    def save(self, manifest: Manifest) -> None:
        raise AssertionError("only the leader saves the manifest")


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
