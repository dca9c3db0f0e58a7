"""Filing the originals of format 1 again, since format 2 keeps less of each sketch."""

import json
from collections.abc import Iterable

from webcrawl.policy.duplicates.index import Index, Original
from webcrawl.policy.duplicates.signature import Similarity


def file_again(index: Index, records: Iterable[str], similarity: str | None) -> None:
    """File originals by the crawl's stored measure. This can be repeated."""
    measure = Similarity(**json.loads(similarity or "{}"))
    index.file([Original.decode(record).with_bands(measure) for record in records])
