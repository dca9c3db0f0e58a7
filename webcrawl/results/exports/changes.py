"""The pages that are new, changed or gone since a time, as a corpus sees them.

A corpus has the Markdown, so a change in a link's target or in indentation counts here, though a
refresh takes such a page for unchanged.
"""

from collections.abc import Iterator

from webcrawl.core.outcomes import Change, Outcome
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.repository.page import METADATA
from webcrawl.results.exports.markdown import with_markdown

_COMPARED = ("url", "title", "markdown", *METADATA)


def changes_since(
    time: str, before: dict[str, int], job: Job, catalogue: Catalogue
) -> Iterator[Row]:
    """Yield the present states with their `change`. `before` has the pages' visits at `time`."""

    reread = catalogue.reread_since(time)

    def versions() -> Iterator[Row]:
        for state in catalogue.pages(Outcome.STORED):
            if (earlier := before.pop(state["key"], None)) is None:
                yield state | {"change": Change.NEW.value}
            elif earlier in reread:
                yield state | {"change": Change.CHANGED.value}
            elif earlier != state["visit"]:
                yield catalogue.as_state(earlier)
                yield state | {"change": Change.CHANGED.value}

    rows = with_markdown(versions(), job, catalogue)
    for row in rows:
        new = row if "change" in row else next(rows)
        if new is row or any(row[name] != new[name] for name in _COMPARED):
            yield new
    for key, earlier in before.items():
        # The filters go by what the page was, and the export shows what it is.
        state = catalogue.state(key) or {}
        yield state | {
            "change": Change.GONE.value,
            "text": None,
            "was": catalogue.as_state(earlier),
        }
