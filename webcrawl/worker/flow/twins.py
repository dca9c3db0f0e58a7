"""One delay for a host with and without www, which the frontier takes for two hosts."""

from collections.abc import Callable

from webcrawl.core.containers import Recent
from webcrawl.frontier.host import Host

_KEY = "twin"  # This holds the time until which the host's twin keeps it waiting.
_POLL = 0.1
_CLAIM = 0.5
_HOSTS_REMEMBERED = 20_000


class Twins:
    """The two names take turns. Other workers hear of each turn through the twin's state."""

    def __init__(self, host_named: Callable[[str], Host]) -> None:
        self._host_named = host_named
        self._due: Recent[str, float] = Recent(_HOSTS_REMEMBERED)
        # A host that has waited for its twin has the next turn, if it comes by this time.
        self._claims: Recent[str, float] = Recent(_HOSTS_REMEMBERED)

    def wait_for(self, host: Host, now: float) -> float:
        """Return how long a host must wait for its twin."""
        twin = _twin_of(host.name)
        if self._claims.get(twin, 0.0) > now:
            return _POLL
        wait: float = max(host.read(_KEY) or 0.0, self._due.get(twin, 0.0)) - now
        if self._host_named(twin).in_flight:
            wait = max(wait, _POLL)
        if wait > 0:
            self._claims[host.name] = now + wait + _CLAIM
        return wait

    def end_turn(self, host: str, due: float) -> None:
        twin, self._due[host] = _twin_of(host), due
        self._claims.pop(host, None)
        if twin in self._due:
            self._host_named(twin).write(_KEY, due)


def _twin_of(host: str) -> str:
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
