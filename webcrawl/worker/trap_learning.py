"""Feeding what each page held to the trap rules."""

from collections.abc import Callable

from webcrawl.frontier.host import Host
from webcrawl.frontier.origin import Origin
from webcrawl.policy.traps import mirrors
from webcrawl.policy.traps.aliases import Aliases
from webcrawl.policy.traps.evidence import Finding
from webcrawl.policy.traps.patterns import Patterns
from webcrawl.urls.resolve import host_of


class TrapLearning:
    """The samples stay in this process. The rules go into the host state, for all workers."""

    def __init__(self, host_named: Callable[[str], Host]) -> None:
        self.aliases = Aliases()
        self.patterns = Patterns()
        self._mirrors = mirrors.Mirrors()
        self._host_named = host_named

    def learn(self, finding: Finding, origin: Origin) -> None:
        self.patterns.learn(finding, origin.host)
        self.aliases.learn(finding, origin.host)
        if mirror := self._mirrors.learn(finding, origin.preferred_host):
            host = self._host_named(host_of(mirror.origin + "/"))
            host.write(mirrors.STATE_KEY + mirror.origin, mirror)
