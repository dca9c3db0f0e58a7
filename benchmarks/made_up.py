"""Large jobs that are written directly, with text from the manuals."""

import random
import time
from collections.abc import Iterator
from html import escape

from benchmarks.servers import MANUALS
from webcrawl.core.containers import batches
from webcrawl.core.outcomes import Change, Outcome
from webcrawl.documents.model import Link
from webcrawl.documents.read import AS_RENDERED, read
from webcrawl.fetch.messages import Exchange
from webcrawl.options.tuning import Tuning
from webcrawl.policy.entry import Entry
from webcrawl.repository.job import Job, Manifest
from webcrawl.repository.recorder import Recorder
from webcrawl.repository.visit import Visit

_PARAGRAPHS, _LINKS = 10, 10


def url(page: int) -> str:
    return f"http://h{page % 100}.localhost/{page // 1000}/{page}.html"


def paragraphs_of_the_manuals() -> list[str]:
    files = (path for root in MANUALS.values() for path in sorted(root.rglob("*.html")))
    texts = (read("http://h/", AS_RENDERED, path.read_bytes()).text for path in files)
    return [line for text in texts for line in text.split("\n") if len(line) > 100]


def _visits(numbers: range, paragraphs: list[str]) -> Iterator[Visit]:
    def words(count: int) -> str:
        return " ".join(chance.choice(paragraphs).split()[:count])

    for page in numbers:
        chance = random.Random(page)
        targets = (url(int(numbers.stop * chance.random() ** 3)) for _ in range(_LINKS))
        links, title = tuple(Link(target, target, words(3)) for target in targets), words(6)
        lines = chance.choices(paragraphs, k=_PARAGRAPHS)
        body = f"<title>{escape(title)}</title>{''.join(f'<p>{escape(one)}</p>' for one in lines)}"
        sent, now = b"GET / HTTP/1.1\r\n\r\n", time.time()
        yield Visit(
            *(Entry.of(url(page)), now, Outcome.STORED),
            status=200,
            content_type="text/html",
            language="en",
            change=Change.NEW,
            title=title,
            text="\n".join(lines),
            links=links,
            exchange=Exchange(url(page), sent, AS_RENDERED, body.encode(), None, None, now),
        )


def record(job: Job, numbers: range, paragraphs: list[str]) -> None:
    job.save(Manifest(options={"crawl_id": "made-up"}))
    recorder = Recorder(job, "w", "w", Tuning(min_free_space=0))
    for batch in batches(_visits(numbers, paragraphs), 1000):
        recorder.write(batch, [], [])
    recorder.close()
