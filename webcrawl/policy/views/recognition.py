"""Whether a URL that looks like a view is one, by what the crawl has seen of its host."""

from collections.abc import Iterable

from webcrawl.core.containers import Recent
from webcrawl.documents.model import Link
from webcrawl.policy.traps.evidence import HostState
from webcrawl.policy.traps.shapes import Address
from webcrawl.policy.views import code, lists
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.templates import takes_as_argument
from webcrawl.policy.views.view import Certainty, View

_CODE_KEY = "has code"  # The host has a code browser.
_TREE_KEY = "shows files"  # Its files have URLs without a revision.


class Recognition:
    """All URLs here are given by their keys."""

    def __init__(self, seeds: Iterable[str]) -> None:
        # Whoever names a revision or an API as a seed wants more of its kind.
        self._wanted = {v.kind for key in seeds for v in views_in(key) if not v.subjects}
        self._tried: Recent[str, None] = Recent(20_000)
        self._choices: Recent[str, None] = Recent(50_000)  # Some query has had these arguments.
        self._files: Recent[str, str] = Recent(50_000)  # Each file has its first pinned URL.

    def readings(self, key: str, state: HostState) -> list[View]:
        """Return the views that a URL may be at its host, the surest first."""
        views = (view for view in views_in(key) if view.kind not in self._wanted)
        return [view for view in views if not view.is_of_code or state.read(_CODE_KEY)]

    def view_of(self, key: str, parent: str, known: set[str], state: HostState) -> View | None:
        """Return the view that a URL is. `known` holds those of its subjects that the crawl has."""
        views = self.readings(key, state)
        view = next((one for one in views if self._has_subject(key, parent, one, known)), None)
        if view and view.kind == code.REVISION and state.read(_TREE_KEY):
            return view._replace(certainty=Certainty.CERTAIN)  # The files are all at hand.
        # A file that has no URL but those at revisions is fetched at the first of them.
        is_file = view and view.is_pinned_file
        is_first = is_file and self._files.setdefault(code.without_hashes(key), key) == key
        return None if is_first else view

    def _has_subject(self, key: str, parent: str, view: View, known: set[str]) -> bool:
        if not view.subjects or not known.isdisjoint(view.subjects):
            return True
        if view.is_query or not view.is_by_argument:
            return view.is_query and lists.is_same_list(key, parent)
        return (
            takes_as_argument(Address.of(key), Address.of(parent))
            or lists.is_same_list(key, parent)
            or (view.certainty is Certainty.SURE and parent in self._tried)
        )

    def may_list_more(self, key: str, parent: str, view: View) -> bool:
        """Return whether a query may list what no other has: each filter's value is tried once."""
        if not view.is_query:
            return False
        is_new = not view.subjects and not self._choices.keys() >= lists.choices_in(key)
        return is_new or lists.is_next_page(key, parent)

    def note_view(self, key: str, view: View) -> None:
        """Note a view that was fetched."""
        self._tried[key] = None
        self._choices.update(dict.fromkeys(lists.choices_in(key) if view.is_query else ()))

    def note_page(self, key: str, links: Iterable[Link], state: HostState) -> None:
        """Note whether an ordinary page shows that its host has a code browser."""
        origin = Address.of(key).origin
        own = (link.key for link in links if link.key.startswith(origin))
        if not state.read(_CODE_KEY) and code.name_a_revision(own):
            state.write(_CODE_KEY, 1)
        if not state.read(_TREE_KEY) and code.is_in_a_tree(key) and not views_in(key):
            state.write(_TREE_KEY, 1)
