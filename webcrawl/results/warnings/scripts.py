"""The warning for POSTs that pages sent to their own site, and that the crawl held back."""

import re
from collections.abc import Iterator

from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest
from webcrawl.repository.shortcomings import unknown_posts
from webcrawl.results.warnings.model import CrawlWarning, Remedy
from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain


def of_scripts(manifest: Manifest, catalogue: Catalogue) -> Iterator[CrawlWarning]:
    urls = [post["url"] for post in unknown_posts(catalogue) if _is_open(post, manifest)]
    if urls:
        cause = "scripts' POSTs were not sent, since nothing shows that they only read"
        advice = "if the example may change the site, name it in deny_post. Only if it does not"
        example = re.escape(urls[0].partition("?")[0]) + "[ ?]"
        pattern = "|".join(filter(None, [manifest.options.get("allow_post"), example]))
        remedy = Remedy(options={"allow_post": pattern, "refresh": "all"})
        yield CrawlWarning(
            "unknown_posts", len(urls), urls[0], cause, f"{advice}, allow it", remedy
        )


def _is_open(post: Row, manifest: Manifest) -> bool:
    """Return whether a POST went to its page's own site, and the user has not decided on it."""
    host, page_host = host_of(post["url"]), host_of(post["parent"])
    options = manifest.hosts[page_host]
    patterns = filter(None, (options.allow_post, options.deny_post))
    is_named = any(re.search(pattern, f"{post['url']} ") for pattern in patterns)
    is_decided = is_named or (options.allow_post and post["was_sent"])
    return registered_domain(host) == registered_domain(page_host) and not is_decided
