"""Commands to suggest to the user. They name the same launcher that started this process."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from webcrawl.options.tuning import CONFIG, OPTIONS
from webcrawl.repository.job import Job, Manifest


class Commands:
    """The commands for one job. A running crawl gives its own `manifest`."""

    def __init__(self, job: Job, manifest: Manifest | None = None) -> None:
        self.job, self.manifest = job, manifest or job.manifest()
        self._by_webcrawl = Path(sys.argv[0]).name == "webcrawl" and self.manifest.spider == "site"

    def resume(self, settings: Mapping[str, object] | None = None, /, **options: str) -> str:
        if not (upstream := self.job.upstream()):
            return self._crawl(str(self.job.path), settings or {}, options)
        if upstream.has_redis:  # A new worker joins the fleet.
            fleet = {"REDIS_URL": self.manifest.redis_url, **(settings or {})}
            return self._crawl("DIR", fleet, {"crawl_id": self.manifest.crawl_id, **options})
        resumed = self._crawl("DIR", settings or {}, options)
        return f"{self.on_job('merge', '--into', 'DIR')} && {resumed}"

    def anew(self, settings: Mapping[str, object], /, **options: str) -> str:
        """Return the command that runs a user's own spider again, into a new job directory."""
        return self._crawl(f"{self.job.path}-again", settings, options)

    def _crawl(self, path: str, settings: Mapping[str, object], options: dict[str, str]) -> str:
        more = [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
        if self._by_webcrawl:
            flags = [_flag(name, value) for name, value in options.items()]
            return _line("webcrawl", "crawl", "--job", path, *flags, *more, *self._secrets())
        flags = [word for name, value in options.items() for word in ("-a", f"{name}={value}")]
        if options and self.manifest.own_spider:
            flags = ["-s", f"{OPTIONS}={json.dumps(options)}"]
        return self._scrapy("-s", f"JOBDIR={path}", *flags, *more)

    def join(self) -> str:
        crawl_id = self.manifest.crawl_id
        is_secret = "REDIS_URL" in self.manifest.secrets
        more = [] if is_secret else ["-s", f"REDIS_URL={self.manifest.redis_url}"]
        if path := self.manifest.sources.crawl_file:  # Its job directory is this worker's.
            more += ["-s", f"{CONFIG}={path}", "-s", "JOBDIR=ANOTHER_DIR"]
        if self._by_webcrawl:
            return _line("webcrawl", "crawl", "--crawl-id", crawl_id, *more, *self._secrets())
        return self._scrapy("-a", f"crawl_id={crawl_id}", *more)

    def on_job(self, command: str, *more: str) -> str:
        return command_line(command, self.job.name, *more)

    def _scrapy(self, *words: str) -> str:
        line = _line("scrapy", "crawl", self.manifest.spider, *words, *self._secrets())
        return line if self.manifest.spider == "site" else f"{line}  # and the spider's own -a"

    def _secrets(self) -> list[str]:
        in_file = self.manifest.sources.given_by_file
        names = [name for name in self.manifest.secrets if name not in in_file]
        return [word for name in names for word in ("-s", f"{name}=...")]


def command_line(*words: str) -> str:
    return _line("webcrawl", *words)


def _flag(name: str, value: str) -> str:
    return f"--{name.replace('_', '-')}" + ("" if value == "on" else f"={value}")


def _line(*words: str) -> str:
    launcher = os.environ.get("WEBCRAWL_LAUNCHER")
    return shlex.join([launcher, *words] if launcher else words)
