"""What is known of a URL before it is fetched."""

from typing import NamedTuple

_PROMISING = 0.3


class LinkFeatures(NamedTuple):
    """The first four go from 0 to 1."""

    anchor: float = 0.0  # how well it matches the topic
    address: float = 0.0
    context: float = 0.0
    page: float = 0.0  # the relevance of the page that holds the link, or a part of what led there
    words: str = ""  # the terms of the anchor, the URL and the context, with a bar between these
    listed: float | None = None  # its priority, if it is a sitemap's entry and no link

    @property
    def plain_score(self) -> float:
        return 0.45 * self.anchor + 0.2 * self.address + 0.15 * self.context + 0.2 * self.page

    @property
    def name_the_topic(self) -> bool:
        return max(self.anchor, self.address) >= _PROMISING


class TopicScore(NamedTuple):
    """A page and its links, as judged by a topic."""

    relevance: float | None  # None for a page without text
    features: dict[str, LinkFeatures]  # by key, and with nothing yet for `page`
    profile: dict[str, float] | None = None  # of an example
