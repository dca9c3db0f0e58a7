"""Routes: fragments such as #/a and #!/a, by which a page's scripts choose what to show.

A URL has a route only where pages are rendered. A route is part of the URL's key, and never goes
to the server.
"""

import re

import ada_url

from webcrawl.urls.resolve import try_resolve

# A second # begins an ordinary fragment. A route to the root names the page itself.
_ROUTE = re.compile(r"#(?!!?/?(?:#|$))[/!][^#]*")


def route_in(href: str) -> str:
    """Return the route in a link or an address, escaped as a browser would, or else ""."""
    start = href.find("#")
    if start < 0 or href[start + 1 : start + 2] not in ("/", "!"):
        return ""
    found = _ROUTE.match(ada_url.URL(f"http://h/{href[start:]}").hash)
    return found[0] if found else ""


def has_route(url: str) -> bool:
    return "#" in url


def without_route(url: str) -> str:
    return url.partition("#")[0]


def resolve_with_route(href: str, base: str | None = None) -> str | None:
    """Resolve `href` as `try_resolve` does, but keep its route."""
    return (url := try_resolve(href, base)) and url + route_in(href)
