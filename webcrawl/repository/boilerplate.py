"""The lines that repeat across a site, which no extractor can tell from content on one page."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from webcrawl.core.containers import batches
from webcrawl.core.files import write_whole
from webcrawl.core.outcomes import Outcome
from webcrawl.documents.model import HTML_TYPES
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.urls.resolve import host_of

Boilerplate = dict[str, frozenset[str]]  # The lines go by host.

_FEWEST_PAGES, _SHARE = 10, 0.6
_SHORTEST = 20  # A shorter line that repeats is usually a label, such as "Returns".
_MOST_LINES = 200
_PAGES_AT_ONCE = 2000


def stored_boilerplate(job: Job) -> Boilerplate:
    path = job.boilerplate_path
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    return {host: frozenset(lines) for host, lines in stored.items()}


def learn_boilerplate(job: Job, catalogue: Catalogue) -> None:
    """Add to the job's boilerplate. What it has stays, since the texts no longer show that."""
    known = stored_boilerplate(job)
    pages = (page for page in catalogue.pages(Outcome.STORED) if page["content_type"] in HTML_TYPES)
    for host, rows in groupby(pages, lambda page: host_of(page["url"])):
        if lines := _repeated(row["text"] or "" for row in rows):
            known[host] = known.get(host, frozenset()).union(lines)
    write_whole(job.boilerplate_path, json.dumps({h: sorted(known[h]) for h in known}, indent=2))


def _repeated(texts: Iterator[str]) -> list[str]:
    counts, pages = Counter[str](), 0
    for batch in batches(texts, _PAGES_AT_ONCE):
        lines = Counter(line for text in batch for line in set(text.split("\n")))
        counts.update({line: n for line, n in lines.items() if n > 1 and len(line) >= _SHORTEST})
        counts, pages = Counter(dict(counts.most_common(10 * _MOST_LINES))), pages + len(batch)
    least = max(_FEWEST_PAGES, _SHARE * pages)
    return [line for line, count in counts.most_common(_MOST_LINES) if count >= least]
