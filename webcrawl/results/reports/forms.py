"""The report on the forms in a job's pages, which lead to the hidden web. None is submitted."""

import re
from collections import Counter

from webcrawl.core.terminal import counted
from webcrawl.documents.forms import Form, forms_in
from webcrawl.documents.read import reparse
from webcrawl.repository.catalogue import Row
from webcrawl.results.pages import archived_html
from webcrawl.results.query import Query
from webcrawl.urls.resolve import origin_of

_MAY_HAVE_FORM = re.compile(rb"<\0?f\0?o\0?r\0?m", re.IGNORECASE)  # It matches UTF-16 too.


def report(query: Query, everything: bool) -> None:
    found = _forms(query)
    searchable = [row for row in found if row["purpose"] == "search"]
    columns = ("purpose", "method", "action", "fields", "pages", "url")
    query.write(columns, found if everything else searchable)
    query.say(f"Searchable: {len(searchable):,} of {counted(len(found), 'form')}.")


def _forms(query: Query) -> list[Row]:
    """Return each form once, with the first page that has it.

    A form that each page submits to itself counts as one form for the whole origin.
    """
    rows: dict[Form, Row] = {}
    pages: Counter[Form] = Counter()
    for visit, head, content in archived_html(query):
        if _MAY_HAVE_FORM.search(content):
            key, names = visit["key"], set()
            for form in forms_in(key, *reparse(visit["url"], head, content)):
                name = form._replace(action=origin_of(key)) if form.action == key else form
                rows.setdefault(name, {"url": visit["url"], **form._asdict()})
                names.add(name)
            pages.update(names)
    return [row | {"pages": pages[name]} for name, row in rows.items()]
