"""What is known of a URL before it is fetched."""

from typing import NamedTuple

_PROMISING = 0.3


class LinkFeatures(NamedTuple):
    """The features of a link. The first four are scores from 0 to 1."""

    anchor: float = 0.0  # how well the anchor text matches the topic
    address: float = 0.0
    context: float = 0.0
    page: float = 0.0  # the relevance of the page that holds the link, or a share of its ancestor's
    words: str = ""  # the terms of the anchor, the URL and the context, with a bar between these
    listed: float | None = None  # the priority of a sitemap's entry, or None for a link

    @property
    def plain_score(self) -> float:
        return 0.45 * self.anchor + 0.2 * self.address + 0.15 * self.context + 0.2 * self.page

    @property
    def name_the_topic(self) -> bool:
        return max(self.anchor, self.address) >= _PROMISING


class TopicScore(NamedTuple):
    """The scores of a page and its links for a topic."""

    relevance: float | None  # It is None for a page without text.
    features: dict[str, LinkFeatures]  # each key's features, with `page` not yet filled in
    profile: dict[str, float] | None = None  # the page's profile, if it is an example
