"""Cloaking: asking for a few pages again, as a browser and as ourselves."""

import asyncio
import json
import random
from collections import defaultdict
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from webcrawl.core.errors import UserError
from webcrawl.core.progress import Progress
from webcrawl.core.terminal import counted
from webcrawl.documents.read import MAX_TEXT_SIZE, read
from webcrawl.documents.words import words
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.messages import Exchange, FetchError
from webcrawl.policy.spam.signs import quoted
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job, write_whole
from webcrawl.results.query import Query
from webcrawl.results.reports.visitor import NotAskedError, Visitor
from webcrawl.urls.resolve import host_of

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

_ALIKE = 0.6  # the share of their words that two answers have in common


class _View(NamedTuple):
    location: str | None
    text: str

    def measure(self, other: "_View") -> float:
        ours, theirs = set(words(self.text)), set(words(other.text))
        if self.location != other.location:
            return 0.0
        return len(ours & theirs) / len(ours | theirs) if ours != theirs else 1.0

    def __str__(self) -> str:
        return f"a redirect to {self.location}" if self.location else quoted(self.text)


def earlier_checks(job: Job) -> dict[str, str]:
    try:
        return dict(json.loads(job.cloaking_path.read_text())) if job.cloaking_path.exists() else {}
    except (ValueError, TypeError) as error:
        raise UserError(f"{job.cloaking_path} cannot be read: {error}. Delete it.") from None


def _sample(catalogue: Catalogue, first: list[str], size: int) -> list[str]:
    """The hosts take turns, each with its pages in `first`, and then with any."""
    sql = (
        "SELECT urls.url FROM urls JOIN visits ON visits.id = visit"
        " WHERE urls.outcome = 'stored' AND urls.role = 'page' AND content_type LIKE '%html%'"
    )
    urls = [url for (url,) in catalogue.tuples(sql)]
    random.Random(0).shuffle(urls)
    by_host = defaultdict(list)
    for url in dict.fromkeys([*first, *urls]):
        by_host[host_of(url)].append(url)
    turns = zip_longest(*by_host.values())
    return list(islice(filter(None, chain.from_iterable(turns)), size))


def check_sample(query: Query, suspects: list[str], size: int) -> dict[str, str]:
    """Check `size` pages, and return the evidence for each, which is empty for an honest page."""
    job, urls = query.job, _sample(query.catalogue, suspects, size)
    if job.is_running():
        raise UserError(f"The job {job.path} is running, and its hosts would be asked too often.")
    checked, skipped = asyncio.run(
        _check_all(Visitor(job.manifest(), query.settings), urls, query.meter)
    )
    write_whole(job.cloaking_path, json.dumps(earlier_checks(job) | checked, indent=0))
    query.say(f"Checked {counted(len(checked), 'page')} for cloaking.")
    for url, why in skipped.items():
        query.say(f"warning: {url} was not checked: {why}.")
    return checked


async def _check_all(
    visitor: Visitor, urls: list[str], progress: Progress
) -> tuple[dict[str, str], dict[str, str]]:
    checked, skipped = {}, {}

    async def check_one(url: str) -> None:
        try:
            checked[url] = await _evidence(visitor, url)
        except (NotAskedError, FetchError) as error:
            skipped[url] = str(error)
        progress("checking for cloaking", len(checked) + len(skipped), len(urls))

    try:
        await asyncio.gather(*map(check_one, urls))
    finally:
        visitor.close()
    return checked, skipped


async def _evidence(visitor: Visitor, url: str) -> str:
    """A page that changes on every visit differs from itself as much, which a third look shows."""
    ours, theirs = _view(await visitor.get(url)), _view(await visitor.get(url, BROWSER))
    if (measure := ours.measure(theirs)) >= _ALIKE:
        return ""
    if ours.measure(_view(await visitor.get(url))) < (1 + _ALIKE) / 2:
        return ""
    return f"a browser gets {theirs}, and a crawler {ours}: {measure:.0%} of their words agree"


def _view(exchange: Exchange) -> _View:
    head = exchange.head
    if head.status >= 400:  # to turn a visitor away is not to deceive it
        raise NotAskedError(f"it answered {head.status}")
    content = unpack(exchange.body, head.tokens("content-encoding"), MAX_TEXT_SIZE)[0]
    document = read(exchange.url, head, content)
    return _View(head.location, f"{document.title} {document.text}")
