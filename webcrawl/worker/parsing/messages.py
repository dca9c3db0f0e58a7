"""What a helper process is asked, what it answers, and how both are sent over its socket."""

import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

from webcrawl.core.outcomes import Reason
from webcrawl.documents.assets import Assets
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.model import Document
from webcrawl.documents.scripts import Loader
from webcrawl.documents.shells import Scripting
from webcrawl.fetch.messages import Head
from webcrawl.policy.duplicates.signature import Signature, Similarity
from webcrawl.policy.revisits.versions import Version
from webcrawl.policy.topics.features import TopicScore
from webcrawl.policy.topics.topic import Topic
from webcrawl.policy.traps.fingerprints import ContentFingerprint


class Task(NamedTuple):
    url: str
    head: Head
    body: bytes
    key: str
    expects_sitemap: bool
    measure: Similarity
    size_limit: int
    time_limit: float
    topic: Topic | None = None
    relevance_threshold: float = 0.0
    is_example: bool = False
    looks_for_spam: bool = False
    digest: int | None = None  # This and the outline are those of the last version.
    outline: str = ""
    wants_assets: bool = False
    loader: Loader | None = None
    looks_at_scripts: bool = False
    converters: dict[str, str] | None = None
    schemes: Sequence[str] = ()
    selectors: Selectors | None = None
    wants_document_alone: bool = False
    keeps_routes: bool = False


class Reading(NamedTuple):
    document: Document
    signature: Signature | None = None
    content: bytes | None = None  # This is the unpacked body, if it was packed.
    flaw: Reason | None = None  # This went wrong in unpacking or rendering it.
    content_fingerprint: ContentFingerprint | None = None  # Only HTML has one.
    topic_score: TopicScore | None = None
    on_topic: bool | None = None  # This is None if its relevance was not scored.
    suspect: str | None = None  # These are the kinds of spam that it shows.
    version: Version | None = None
    assets: Assets = Assets()
    scripting: Scripting | None = None  # This is known only for `render=auto`.
    is_empty_shell: bool = False  # It shows next to nothing until scripts have built it.
    is_rendered: bool = False
    trouble: str | None = None  # This went wrong in the browser.
    is_unbuilt: bool = False  # The browser failed on it, and its source has no content.
    screenshot: bytes | None = None
    sign: str = ""  # The copies of one notice share this. See policy/politeness/spells.py.
    is_notice: bool = False
    is_challenge: bool = False

    @property
    def relevance(self) -> float | None:
        return self.topic_score.relevance if self.topic_score else None


def frame(message: Any) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(4) + data
