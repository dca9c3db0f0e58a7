"""When to give up on a host."""

from typing import NamedTuple

_TRIES_PER_FIND = 2  # Each page on the topic earns its host this many more tries.


class Harvest(NamedTuple):
    """The counts of a host's pages on and off the topic."""

    on_topic: int = 0
    streak: int = 0  # pages off the topic since the last that was on it

    def after(self, *, on_topic: bool) -> "Harvest":
        return Harvest(self.on_topic + 1, 0) if on_topic else self._replace(streak=self.streak + 1)

    def is_barren(self, patience: int, *, promising: bool) -> bool:
        """Return whether to give up on the host. With a patience of 0, the answer is always no.

        A link that names the topic is followed for twice as long.
        """
        limit = (patience + _TRIES_PER_FIND * self.on_topic) * (2 if promising else 1)
        return bool(patience) and self.streak >= limit
