"""A warning, and the remedy that goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from webcrawl.results.commands import Commands


@dataclass(frozen=True)
class Remedy:
    """A resume with other options and settings, which a command on the job may have to precede."""

    first: tuple[str, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    resumes: bool = True  # If this is false, the first command is the whole remedy.

    def command(self, commands: Commands) -> str:
        if not self.resumes:
            return commands.on_job(*self.first)
        if self.first[:1] == ("retry",) and commands.manifest.own_spider:
            return commands.anew(self.settings, **self.options)
        resume = commands.resume(self.settings, **self.options)
        return f"{commands.on_job(*self.first)} && {resume}" if self.first else resume


@dataclass(frozen=True)
class CrawlWarning:
    name: str
    count: int  # This many URLs are affected.
    example: str
    cause: str
    advice: str
    remedy: Remedy

    def shown(self, commands: Commands) -> dict[str, Any]:
        """Return the warning as `status` and the dashboard give it in JSON."""
        return vars(self) | {"remedy": self.remedy.command(commands)}
