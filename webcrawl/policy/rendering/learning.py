"""For `render=auto`: the kinds of page, at one host, to which the browser adds nothing."""

from webcrawl.documents.model import Document
from webcrawl.documents.shells import Need, Scripting
from webcrawl.documents.words import words
from webcrawl.policy.traps.evidence import HostState
from webcrawl.urls.canonical import fingerprint

_STATE_KEY = "rendering "
_MOST_KINDS = 50  # The pages of further kinds count as one kind for each need.
_TRIALS = {Need.LIKELY: 5, Need.POSSIBLE: 3}
_SPOT_CHECK_EVERY = 25
_FEW_WORDS = 3  # A script may add a date, a counter or "Copy" to any page.


class Trials:
    """How many pages of one kind were rendered, and whether any has gained by it."""

    def __init__(self, state: HostState, scripting: Scripting) -> None:
        self._state, self._need = state, scripting.need
        self._name = _STATE_KEY + scripting.kind
        if state.read(self._name) is None and len(state.names(_STATE_KEY)) >= _MOST_KINDS:
            self._name = _STATE_KEY + scripting.need

    @property
    def has_gained(self) -> bool:
        return self._need is Need.SURE or self._state.read(self._name) is True

    def wants(self, key: str) -> bool:
        """Return whether to render a page. A few are spot checks of a kind that never gained."""
        if self.has_gained or (self._state.read(self._name) or 0) < _TRIALS[self._need]:
            return True
        return fingerprint(key) % _SPOT_CHECK_EVERY == 0

    def note(self, *, gained: bool) -> None:
        if not self.has_gained:
            self._state.write(self._name, gained or (self._state.read(self._name) or 0) + 1)


def adds_to(source: Document, rendered: Document) -> bool:
    """Return whether the rendered page has words or links that its source lacks."""
    known = set(words(source.text))
    new = set(words(rendered.text)) - known
    has_links = not {link.key for link in rendered.links} <= {link.key for link in source.links}
    return has_links or len(new) > min(_FEW_WORDS, len(known) // 10)
