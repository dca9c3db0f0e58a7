"""The notes on one origin of a host: its robots.txt, and whether it is failing."""

from typing import NamedTuple

from webcrawl.frontier.host import Host
from webcrawl.policy.politeness.failures import OUTAGE_NOTE, Outage, extend
from webcrawl.policy.politeness.robots import MAX_AGE, ROBOTS_NOTE, RobotsFile, Rules
from webcrawl.policy.revisits import claims
from webcrawl.policy.revisits.claims import Credit


class Asking(NamedTuple):
    """A robots.txt fetch that has not come to rules."""

    since: float
    failure: str | None = None  # left by a worker that followed a redirect to another host


class Origin:
    def __init__(self, host: Host, name: str) -> None:
        self.host = host
        self.name = name
        self.robots_url = f"{name}/robots.txt"

    def rules(self, now: float, since: float = 0.0) -> Rules | None:
        """The rules, if they are fresh, and were read no earlier than `since`."""
        note = self.host.read(ROBOTS_NOTE + self.name)
        return Rules(*note[1:]) if note and note[0] >= max(now - MAX_AGE, since) else None

    def forbids_the_same(self, rules: Rules) -> bool:
        note = self.host.read(ROBOTS_NOTE + self.name)
        return bool(note and note[1] == rules.paths)

    @property
    def credit(self) -> Credit:
        return Credit(*self.host.read(claims.NOTE) or ())

    @credit.setter
    def credit(self, credit: Credit) -> None:
        self.host.write(claims.NOTE, credit)

    @property
    def preferred_host(self) -> str | None:
        """What robots.txt's Host line names."""
        return self.host.read(f"prefers {self.name}") or None

    def learn(self, robots: RobotsFile, now: float) -> None:
        self.host.write(ROBOTS_NOTE + self.name, [now, *robots.rules])
        self.host.write(f"prefers {self.name}", robots.preferred_host)
        self.asking = None
        self.recover()

    @property
    def crawl_delay_ends(self) -> float:
        """When the wait after robots.txt itself is over. A redirect can hide it from the pacing."""
        note = self.host.read(ROBOTS_NOTE + self.name)
        return note[0] + note[2] if note and note[2] else 0.0

    @property
    def probe_url(self) -> str | None:
        """A page that worked, and so can show whether the server does."""
        return self.host.read(f"probe {self.name}") or None

    @probe_url.setter
    def probe_url(self, url: str) -> None:
        self.host.write(f"probe {self.name}", url)

    @property
    def was_reached(self) -> bool:
        return self.host.read(ROBOTS_NOTE + self.name) is not None

    @property
    def asking(self) -> Asking | None:
        note = self.host.read(f"asking {self.name}")
        return Asking(*note) if note else None

    @asking.setter
    def asking(self, asking: Asking | None) -> None:
        self.host.write(f"asking {self.name}", asking)

    @property
    def outage(self) -> Outage | None:
        note = self.host.read(OUTAGE_NOTE + self.name)
        return Outage(*note) if note else None

    def fail(self, failure: Outage, attempts: int = 0) -> None:
        self.host.write(OUTAGE_NOTE + self.name, extend(self.outage, failure, attempts))

    def renew_patience(self, now: float) -> None:
        if outage := self.outage:
            self.host.write(OUTAGE_NOTE + self.name, outage._replace(since=now))

    def recover(self) -> None:
        self.host.write(OUTAGE_NOTE + self.name, None)

    def has_working_sibling(self) -> bool:
        """Whether the host works by another scheme or port, and so must not be held up."""
        return any(o.name != self.name and o.outage is None for o in origins_of(self.host))


def origins_of(host: Host) -> list[Origin]:
    """The origins whose robots.txt has been read."""
    return [Origin(host, name.removeprefix(ROBOTS_NOTE)) for name in host.names(ROBOTS_NOTE)]


def crawl_delay(host: Host) -> float:
    """The longest that any of the host's robots.txt files asks for, stale ones included."""
    return max((host.read(name)[2] for name in host.names(ROBOTS_NOTE)), default=0.0)
