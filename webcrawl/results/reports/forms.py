"""The forms that a job's pages hold."""

import re
from collections import Counter

from webcrawl.core.progress import Progress
from webcrawl.documents.forms import Form, forms_in
from webcrawl.documents.read import reparse
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.results.pages import archived_html
from webcrawl.urls.resolve import origin_of

_MAY_HAVE_FORM = re.compile(rb"<\0?f\0?o\0?r\0?m", re.IGNORECASE)  # in UTF-16 too


def forms(job: Job, catalogue: Catalogue, progress: Progress) -> list[Row]:
    """Each once, with the first page that has it. So is one that every page sends to itself."""
    rows: dict[Form, Row] = {}
    pages: Counter[Form] = Counter()
    for visit, head, content in archived_html(job, catalogue, progress):
        if _MAY_HAVE_FORM.search(content):
            key, names = visit["key"], set()
            for form in forms_in(key, *reparse(visit["url"], head, content)):
                name = form._replace(action=origin_of(key)) if form.action == key else form
                rows.setdefault(name, {"url": visit["url"], **form._asdict()})
                names.add(name)
            pages.update(names)
    return [row | {"pages": pages[name]} for name, row in rows.items()]
