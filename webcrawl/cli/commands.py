"""Commands to suggest, spelt the way the user started this one so that they can be pasted."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from webcrawl.repository.job import Job, Manifest


@dataclass(frozen=True)
class Commands:
    job: Job
    manifest: Manifest
    spider: str = "site"

    def resume(self, **options: str) -> str:
        if _started_as_webcrawl():
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            return _line("webcrawl", "crawl", "--job", str(self.job.path), *flags, *self._secrets())
        flags = [word for name, value in options.items() for word in ("-a", f"{name}={value}")]
        words = ("-s", f"JOBDIR={self.job.path}", *flags, *self._secrets())
        return _line("scrapy", "crawl", self.spider, *words)

    def join(self) -> str:
        crawl_id = self.manifest.crawl_id
        redis = (
            ()
            if "REDIS_URL" in self.manifest.secrets
            else ("-s", f"REDIS_URL={self.manifest.redis_url}")
        )
        if _started_as_webcrawl():
            return _line("webcrawl", "crawl", "--crawl-id", crawl_id, *redis, *self._secrets())
        words = ("-a", f"crawl_id={crawl_id}", *redis, *self._secrets())
        return _line("scrapy", "crawl", self.spider, *words)

    def on_job(self, command: str, *more: str) -> str:
        return _line("webcrawl", command, str(self.job.path), *more)

    def _secrets(self) -> list[str]:
        return [word for name in self.manifest.secrets for word in ("-s", f"{name}=...")]


def _started_as_webcrawl() -> bool:
    return Path(sys.argv[0]).name == "webcrawl"


def _line(*words: str) -> str:
    launcher = os.environ.get("WEBCRAWL_LAUNCHER")
    return shlex.join([launcher, *words] if launcher else words)
