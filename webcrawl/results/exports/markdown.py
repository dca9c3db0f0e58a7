"""Pages as Markdown. A crawl stores that, and a page stored without it is read from the archive."""

from collections.abc import Iterable, Iterator

from webcrawl.documents.content.inline import of_text
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.repository.page import metadata_of
from webcrawl.worker.parsing.archived import has_markup, read_again


def with_markdown(rows: Iterable[Row], job: Job, catalogue: Catalogue) -> Iterator[Row]:
    """Yield the states of URLs, each with its `markdown`, which is None if it has no text."""

    def to_read(row: Row) -> tuple[Row, Row | None]:
        stored = catalogue.markdown(row["visit"]) if row.get("text") else None
        visit = catalogue.visit(row["visit"]) if row.get("text") and stored is None else None
        return row | {"markdown": stored}, visit if visit and has_markup(visit) else None

    for row, document in read_again(job, catalogue, job.manifest().hosts, map(to_read, rows)):
        if document and document.content:
            row |= metadata_of(document) | {"markdown": document.content.markdown}
        elif row.get("text") and row["markdown"] is None:
            row["markdown"] = of_text(row["text"], row["content_type"])
        yield row
