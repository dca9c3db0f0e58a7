"""Which of a request's headers are secrets. Any is, unless it is known not to be."""

import re
from functools import lru_cache

from webcrawl.urls.resolve import host_of
from webcrawl.urls.scope import registered_domain

_HARMLESS = re.compile(
    r"accept(-.*)?|cache-control|connection|content-(type|length|language|encoding)|dnt|from|host"
    r"|if-.*|origin|pragma|priority|range|referer|sec-(ch|fetch)-.*|sec-gpc|te|user-agent"
    r"|upgrade-insecure-requests|x-requested-with",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def is_secret(name: str) -> bool:
    return _HARMLESS.fullmatch(name) is None


def is_same_site(url: str, other: str) -> bool:
    """Return whether a redirect stays where secrets may follow it, and does not give up TLS."""
    is_downgrade = url.startswith("https:") and not other.startswith("https:")
    return registered_domain(host_of(url)) == registered_domain(host_of(other)) and not is_downgrade
