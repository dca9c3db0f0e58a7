"""A topic's example pages, whose term profiles are kept in the crawl's state."""

import secrets
from collections.abc import Mapping
from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.documents.model import Document
from webcrawl.documents.read import read
from webcrawl.fetch.messages import Head
from webcrawl.frontier.contract import Store
from webcrawl.frontier.ordering import Ordering
from webcrawl.frontier.state import Table
from webcrawl.options.arguments import Options
from webcrawl.policy.entry import Entry
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.topics.terms import ENGLISH, terms
from webcrawl.policy.topics.topic import Topic
from webcrawl.repository.catalogue import Catalogue
from webcrawl.urls.session_ids import key_alone

Profile = dict[str, float]  # It is empty for an example that gave no text.
PROFILES = Table[Profile]("examples")  # Each profile is stored under `name_of` its example.

_NO_HEADERS = Head(b"", "HTTP/1.1", 200, {})


def check_topic(words: str, examples: tuple[str, ...]) -> None:
    if words and not terms(words, ENGLISH):
        raise UserError(f"topic={words!r} has only words that any page has. Say what it is about.")
    for place in examples:
        if "://" not in place:
            _profile_of_file(place)


class Examples:
    def __init__(self, options: Options) -> None:
        self.topic = Topic(options.topic)
        self.missing = set(options.examples)
        self._places = options.examples
        self._profiles: dict[str, Profile] = {}

    def take(self, profiles: Mapping[str, Profile]) -> None:
        """Add profiles to the topic. Raise UserError if all are in and there is still no topic."""
        names = {name_of(place): place for place in self.missing}
        self._profiles |= {names[name]: profiles[name] for name in names.keys() & profiles}
        self.missing -= self._profiles.keys()
        self.topic = Topic.of(self.topic.words, (self._profiles[p] for p in sorted(self._profiles)))
        if not self.missing and not self.topic:
            raise UserError(
                f"No example gave any text: {', '.join(self._places)}. `webcrawl explain` tells "
                "why. Mend that or name others, and resume."
            )

    def prepare(
        self, store: Store, catalogue: Catalogue, ordering: Ordering, *, resumed: bool
    ) -> None:
        """Read the examples that are at hand, and queue the rest. A resume retries failed ones."""
        known = PROFILES.read(store)
        news: dict[str, Profile | None] = {n: None for n in known if resumed and not known[n]}
        for place in self._places:
            if (known | news).get(name := name_of(place)) is not None:
                continue
            if "://" not in place:
                news[name] = _profile_of_file(place)
            elif (state := catalogue.end_of_redirects(key_alone(place))) and state["text"]:
                news[name] = _profile_of(Document(title=state["title"] or "", text=state["text"]))
            else:
                salt = secrets.token_hex(4) if resumed else ""
                store.add([ordering.queued(Entry.of(place, example=place, salt=salt))])
        PROFILES.write(store, news)
        self.take({name: one for name, one in (known | news).items() if one is not None})


def name_of(place: str) -> str:
    return ascii(place)


def _profile_of_file(path: str) -> Profile:
    try:
        document = read("http://localhost/", _NO_HEADERS, Path(path).read_bytes())
    except OSError as error:
        raise UserError(
            f"The example {path} cannot be read: {error.strerror}. Name a file, or a whole URL."
        ) from None
    if not (profile := _profile_of(document)):
        raise UserError(f"The example {path} holds no text. Name an HTML or a plain text file.")
    return profile


def _profile_of(document: Document) -> Profile:
    return score_topic(Topic(), document, {}, is_example=True).profile or {}
