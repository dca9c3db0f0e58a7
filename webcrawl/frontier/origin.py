"""The state of one origin of a host: its robots.txt, and whether it is failing."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Self

from webcrawl.frontier.contract import Store
from webcrawl.frontier.host import Host
from webcrawl.policy.politeness.failures import OUTAGE_KEY, Outage, extend
from webcrawl.policy.politeness.limiters import LIMIT_KEY, Limit
from webcrawl.policy.politeness.robots import MAX_AGE, ROBOTS_KEY, RobotsFile, Rules
from webcrawl.policy.politeness.spells import Health
from webcrawl.policy.revisits import claims
from webcrawl.policy.revisits.claims import Credit

WALLS_KEY = "login walls"
_FEWEST_WALLS, _SHARE_OF_WALLS = 3, 0.2


class PendingRobots(NamedTuple):
    """A robots.txt fetch that has not yet given any rules."""

    since: float
    failure: str | None = None  # A worker that followed a redirect to another host sets this.


class LoginWalls(NamedTuple):
    """The pages of a host that have asked for a login."""

    urls: int = 0
    example: str = ""
    has_seed: bool = False

    @classmethod
    def barring(cls, host: str, store: Store) -> Self | None:
        """Return a host's walls, unless they are the few that a healthy site has too."""
        walls, queue = (
            cls(*json.loads(store.host_state(host).get(WALLS_KEY) or "[]")),
            store.host(host),
        )
        many = max(_FEWEST_WALLS, _SHARE_OF_WALLS * (queue.pages if queue else 0))
        return walls if walls.has_seed or walls.urls >= many else None


class Origin:
    def __init__(self, host: Host, name: str) -> None:
        self.host = host
        self.name = name
        self.robots_url = f"{name}/robots.txt"
        self.health = Health(host, name)

    def rules(self, now: float, since: float = 0.0) -> Rules | None:
        """Return the rules if they are fresh, and were read no earlier than `since`."""
        stored = self.host.read(ROBOTS_KEY + self.name)
        return Rules(*stored[1:]) if stored and stored[0] >= max(now - MAX_AGE, since) else None

    def forbids_the_same(self, rules: Rules) -> bool:
        stored = self.host.read(ROBOTS_KEY + self.name)
        return bool(stored and stored[1] == rules.paths)

    @property
    def credit(self) -> Credit:
        return Credit(*self.host.read(claims.CREDIT_KEY) or ())

    @credit.setter
    def credit(self, credit: Credit) -> None:
        self.host.write(claims.CREDIT_KEY, credit)

    @property
    def limit(self) -> Limit | None:
        """Return what has been learnt of the host's rate limit."""
        stored = self.host.read(LIMIT_KEY)
        return Limit(*stored) if stored else None

    @limit.setter
    def limit(self, limit: Limit | None) -> None:
        self.host.write(LIMIT_KEY, limit)

    @property
    def preferred_host(self) -> str | None:
        """Return the host that the Host line of robots.txt names."""
        return self.host.read(f"prefers {self.name}") or None

    def learn(self, robots: RobotsFile, now: float) -> None:
        self.host.write(ROBOTS_KEY + self.name, [now, *robots.rules])
        self.host.write(f"prefers {self.name}", robots.preferred_host)
        self.pending_robots = None
        self.recover()

    @property
    def crawl_delay_ends(self) -> float:
        """Return when the Crawl-delay after robots.txt ends. The pacing misses it in a redirect."""
        stored = self.host.read(ROBOTS_KEY + self.name)
        return stored[0] + stored[2] if stored and stored[2] else 0.0

    @property
    def probe_url(self) -> str | None:
        """Return the URL of a page that has worked, and so can show whether the server is up."""
        return self.host.read(f"probe {self.name}") or None

    @probe_url.setter
    def probe_url(self, url: str) -> None:
        self.host.write(f"probe {self.name}", url)

    @property
    def session_probes(self) -> Sequence[Sequence[str]]:
        """Return pages that were fine under a login, each with the sign that it had."""
        return self.host.read(f"session probes {self.name}") or ()

    @session_probes.setter
    def session_probes(self, probes: Sequence[Sequence[str]]) -> None:
        self.host.write(f"session probes {self.name}", probes)

    def note_login_wall(self, url: str, *, is_seed: bool) -> None:
        walls = LoginWalls(*self.host.read(WALLS_KEY) or ())
        example = url if is_seed else walls.example or url
        self.host.write(WALLS_KEY, LoginWalls(walls.urls + 1, example, walls.has_seed or is_seed))

    def forget_login_walls(self) -> None:
        self.host.write(WALLS_KEY, None)

    @property
    def was_reached(self) -> bool:
        return self.host.read(ROBOTS_KEY + self.name) is not None

    @property
    def pending_robots(self) -> PendingRobots | None:
        stored = self.host.read(f"asking {self.name}")
        return PendingRobots(*stored) if stored else None

    @pending_robots.setter
    def pending_robots(self, pending: PendingRobots | None) -> None:
        self.host.write(f"asking {self.name}", pending)

    @property
    def outage(self) -> Outage | None:
        stored = self.host.read(OUTAGE_KEY + self.name)
        return Outage(*stored) if stored else None

    def fail(self, failure: Outage, attempts: int = 0) -> None:
        self.host.write(OUTAGE_KEY + self.name, extend(self.outage, failure, attempts))

    def renew_patience(self, now: float) -> None:
        if outage := self.outage:
            self.host.write(OUTAGE_KEY + self.name, outage._replace(since=now))

    def recover(self) -> None:
        self.host.write(OUTAGE_KEY + self.name, None)

    def has_working_sibling(self) -> bool:
        """Return whether the host works by another scheme or port, and so must not be held."""
        return any(o.name != self.name and o.outage is None for o in origins_of(self.host))


def origins_of(host: Host) -> list[Origin]:
    """Return the origins of a host whose robots.txt has been read."""
    return [Origin(host, name.removeprefix(ROBOTS_KEY)) for name in host.names(ROBOTS_KEY)]


def crawl_delay(host: Host) -> float:
    """Return the longest Crawl-delay in any of the host's robots.txt files, even a stale one."""
    return max((host.read(name)[2] for name in host.names(ROBOTS_KEY)), default=0.0)
