"""A topic's example pages. What each says is kept as a note, for all workers and later starts."""

import json
import secrets
from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.documents.model import Document
from webcrawl.documents.read import read
from webcrawl.fetch.messages import Head
from webcrawl.frontier.contract import Notes, Store
from webcrawl.frontier.ordering import Ordering
from webcrawl.options.arguments import Options
from webcrawl.policy.entry import Entry
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.policy.topics.terms import ENGLISH, terms
from webcrawl.policy.topics.topic import Topic
from webcrawl.repository.catalogue import Catalogue
from webcrawl.urls.canonical import canonical_key

NOTES = "(examples)"
UNREADABLE = "{}"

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
        self._profiles: dict[str, dict[str, float]] = {}

    def take(self, notes: Notes) -> None:
        """Raises UserError if that leaves the crawl without a topic."""
        names = {note_name(place): place for place in self.missing}
        self._profiles |= {names[name]: json.loads(notes[name]) for name in names.keys() & notes}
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
        """Read those that are at hand, and queue the rest. Every resume tries the failed again."""
        known, news = store.notes(NOTES), {}
        if resumed:
            news = {name: "" for name, text in known.items() if text == UNREADABLE}
        for place in self._places:
            if (known | news).get(name := note_name(place)):
                continue
            if "://" not in place:
                news[name] = _profile_of_file(place)
            elif (state := catalogue.end_of_redirects(canonical_key(place))) and state["text"]:
                news[name] = _profile_of(Document(title=state["title"] or "", text=state["text"]))
            else:
                salt = secrets.token_hex(4) if resumed else ""
                store.add([ordering.queued(Entry.of(place, example=place, salt=salt))])
        store.annotate({NOTES: news})
        self.take({name: text for name, text in (known | news).items() if text})


def note_name(place: str) -> str:
    return ascii(place)


def _profile_of_file(path: str) -> str:
    try:
        document = read("http://localhost/", _NO_HEADERS, Path(path).read_bytes())
    except OSError as error:
        raise UserError(
            f"The example {path} cannot be read: {error.strerror}. Name a file, or a whole URL."
        ) from None
    if (profile := _profile_of(document)) == UNREADABLE:
        raise UserError(f"The example {path} holds no text. Name an HTML or a plain text file.")
    return profile


def _profile_of(document: Document) -> str:
    return json.dumps(score_topic(Topic(), document, {}, is_example=True).profile)
