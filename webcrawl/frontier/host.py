"""What a worker knows about a host while it holds leases on it."""

import json
from collections.abc import Callable
from typing import Any

from webcrawl.frontier.contract import Notes

TRUSTED_NOTE = "trusted"  # the user named it in a seed, so its address may be private
RETRY_NOTE = "retry"  # the end of its latest Retry-After


class Host:
    """A view of the host's shared notes, which every lease refreshes, as JSON values by name."""

    def __init__(self, name: str, publish: Callable[[str, str, str], None]) -> None:
        self.name = name
        self.in_flight = 0  # this worker's requests
        self.not_before = 0.0  # binds the leases that were granted before the host asked for a wait
        self._publish = publish
        self._notes: Notes = {}
        self._known = False  # notes can also be left for a host that this worker has no lease on
        self._values: dict[str, tuple[str, Any]] = {}

    def refresh(self, notes: Notes) -> None:
        self._notes, self._known = notes, True

    def read(self, name: str) -> Any:
        text = self._notes.get(name)
        if not text:
            return None
        if name not in self._values or self._values[name][0] != text:
            self._values[name] = (text, json.loads(text))
        return self._values[name][1]

    def names(self, prefix: str) -> list[str]:
        return [name for name, text in self._notes.items() if text and name.startswith(prefix)]

    def write(self, name: str, value: Any) -> None:
        """None removes the note."""
        text = "" if value is None else json.dumps(value, separators=(",", ":"))
        if text != self._notes.get(name, "") or not self._known:
            self._notes[name] = text
            self._publish(self.name, name, text)
