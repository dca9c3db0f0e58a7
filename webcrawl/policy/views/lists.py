"""The views of a list: its sort orders, and the queries of a tracker or a shop."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from webcrawl.policy.traps.shapes import Address, name_of
from webcrawl.policy.views.view import Certainty, View, address_of, words

_SORTING = re.compile(
    r"@?(sort\w*|order_?(by|way|dir)?|orderby|asc|desc|direction|per_?page|page_?size|[COo])"
)
_PAGING = words("page p pg paged start offset ofs @startwith")
_FILTERS = re.compile(
    r"@?(q|type|state|status|labels?|milestone|project|assignee|poster|author|owner|reporter"
    r"|component|priority|resolution|severity|keywords?|group|col|columns|filter\w*|max|limit"
    r"|selected_facets|facets?|brand|colou?r|size|price|(min|max)_price)"
)
_QUERY_PAGES = words("query issues pulls merge_requests buglist.cgi timeline search")


def views_in(page: Address) -> Iterator[View]:
    if sorting := [name for name in page.names if _SORTING.fullmatch(name)]:
        kind = f"a sort order of {page.path_shape}"
        yield View(kind, Certainty.LIKELY, (str(page.without(*sorting)),), is_query=True)
    if "idx" in page.names and "id" in page.names:  # DokuWiki shows it under every page's name.
        yield View("a folder's index", Certainty.LIKELY, is_query=True)
    filters = [name for name in page.names if name not in _PAGING]
    is_query_page = page.segments[-1:] and page.segments[-1] in _QUERY_PAGES
    has_id = any(name.lower().endswith("id") for name in filters)
    are_filters = all(_FILTERS.fullmatch(name) or name in sorting for name in filters)
    if (filters and is_query_page and not has_id) or (len(filters) > 1 and are_filters):
        yield View(f"a query of {page.path_shape}", Certainty.LIKELY, is_query=True)


def choices_in(key: str) -> set[str]:
    """Return the arguments by which a query selects. A date or a sort order selects nothing new."""
    page = address_of(key)
    return {
        f"{page.origin}{page.path}?{argument}"
        for argument in page.arguments
        if not (_SORTING.fullmatch(name := name_of(argument)) or name in _PAGING or name == "id")
        and not re.search(r"=(19|20)\d\d-\d\d", unquote_plus(argument))
    }


def is_same_list(key: str, parent: str) -> bool:
    """Return whether a URL differs from its parent only in arguments, and those name no page."""
    page, before = address_of(key), address_of(parent)
    has_id = any(
        name.lower().endswith("id") and page.value(name) != before.value(name)
        for name in page.names
    )
    is_program = page.path == "/" or "." in page.path.rpartition("/")[2]
    return page.path == before.path and not (has_id or is_program)


def is_next_page(key: str, parent: str) -> bool:
    """Return whether a URL is another page of the list that links to it, in no special order."""
    page, before = address_of(key), address_of(parent)
    turned = {
        name for name in _PAGING.intersection(page.names) if page.value(name) not in ("0", "1")
    }
    is_sorted = any(_SORTING.fullmatch(name) for name in before.names)
    return page.path == before.path and bool(turned) and not is_sorted
