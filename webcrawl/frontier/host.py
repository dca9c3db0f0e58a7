"""What a worker knows about a host while it holds leases on it."""

import json
from collections.abc import Callable
from typing import Any

from webcrawl.frontier.contract import State

TRUSTED_KEY = "trusted"  # The user named the host in a seed, so its address may be private.
RETRY_KEY = "retry"  # This holds the end of the host's latest Retry-After.


class Host:
    """A view of a host's shared state as JSON values by name. Every lease refreshes it."""

    def __init__(self, name: str, publish: Callable[[str, str, str], None]) -> None:
        self.name = name
        self.in_flight = 0  # This worker has this many requests under way at the host.
        self.not_before = 0.0  # This binds the leases granted before the host asked for a wait.
        self._publish = publish
        self._state: State = {}
        self._known = False  # A worker can also write to a host on which it has had no lease.
        self._values: dict[str, tuple[str, Any]] = {}

    def refresh(self, state: State) -> None:
        self._state, self._known = state, True

    def read(self, name: str) -> Any:
        text = self._state.get(name)
        if not text:
            return None
        if name not in self._values or self._values[name][0] != text:
            self._values[name] = (text, json.loads(text))
        return self._values[name][1]

    def names(self, prefix: str) -> list[str]:
        return [name for name, text in self._state.items() if text and name.startswith(prefix)]

    def write(self, name: str, value: Any) -> None:
        """Set a value for all workers, or delete it if it is None."""
        text = "" if value is None else json.dumps(value, separators=(",", ":"))
        if text != self._state.get(name, "") or not self._known:
            self._state[name] = text
            self._publish(self.name, name, text)
