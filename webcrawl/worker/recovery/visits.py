"""The visit that a crawl would have recorded for an archived exchange."""

from dataclasses import replace

from webcrawl.core.outcomes import Outcome, Role
from webcrawl.documents.content.choice import Selectors
from webcrawl.documents.directives import Directives
from webcrawl.fetch.messages import Exchange
from webcrawl.frontier.contract import Lease
from webcrawl.frontier.host import Host
from webcrawl.frontier.ordering import Ordering
from webcrawl.frontier.origin import Origin
from webcrawl.options.tuning import Tuning
from webcrawl.policy.duplicates.index import Verdict
from webcrawl.policy.duplicates.signature import Similarity, checksum
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import role_after_redirect, role_by_content, sitemaps_of
from webcrawl.policy.politeness.robots import RobotsFile, robots_in
from webcrawl.policy.revisits.policy import Policy
from webcrawl.repository.job import Manifest
from webcrawl.repository.maintenance.refill import admission_of
from webcrawl.repository.visit import Visit
from webcrawl.urls.redirects import redirect_target
from webcrawl.urls.resolve import origin_of
from webcrawl.worker.flow.decisions import Keep
from webcrawl.worker.flow.records import Recording
from webcrawl.worker.flow.stages import Fetched, Leased, Parsed
from webcrawl.worker.parsing.messages import Task
from webcrawl.worker.parsing.pool import Readers
from webcrawl.worker.plan import Plan
from webcrawl.worker.resources import asset_entries


class Replay:
    """Takes exchanges through the stages of a crawl. Duplicates are classified afterwards."""

    def __init__(self, manifest: Manifest, readers: Readers, run: int) -> None:
        self.admission = admission_of(manifest)
        self._manifest = manifest
        self._readers = readers
        self._run = run
        self._tuning = Tuning.from_settings(manifest.settings | manifest.in_force)
        self._hosts = manifest.hosts
        self._seed_origins = set(map(origin_of, manifest.seeds))

    async def visit(self, entry: Entry, exchange: Exchange) -> tuple[Visit, list[Entry]]:
        """Return the visit, and the assets that it leads to."""
        page, assets = self._leased(entry).fetched(exchange), list[Entry]()
        if target := redirect_target(exchange.head.location, exchange.url):
            offers = (self._hop(entry, target),)
            visit = replace(page.visit(), outcome=Outcome.REDIRECT, location=target, offers=offers)
        elif entry.subject:
            sitemaps = sitemaps_of(entry.subject, robots_in(exchange) or RobotsFile(), None)
            is_crawled = self.admission.reaches(entry.subject) and not self._manifest.own_spider
            visit = replace(page.visit(), offers=tuple(filter(self._admits, sitemaps * is_crawled)))
        elif _confirms(entry, exchange):
            visit = replace(page.visit(), outcome=Outcome.CONFIRMED)
        elif page.is_success:
            page = await self._parsed(page)
            visit, assets = page.visit(), list(asset_entries(page.entry, page.reading.assets))
        else:
            visit = page.visit()
        policy = None if self._manifest.own_spider else Policy.of(self._tuning)
        record = Recording(page, Ordering(), policy, self._run, exchange.started_at).of(Keep(visit))
        assert record.visit
        return record.visit, assets

    def _admits(self, entry: Entry) -> bool:
        return self.admission.refusal(entry) is None

    def _leased(self, entry: Entry) -> Leased:
        origin = Origin(Host(entry.host, lambda *_: None), origin_of(entry.key))
        return Leased(
            lease=Lease("", entry.host, "", 0, 0),
            entry=entry,
            origin=origin,
            options=self._hosts[entry.host],
            leased_at=0.0,
            is_own=self._hosts.is_own(entry.host),
            is_seeded=origin.name in self._seed_origins,
            is_outside=False,
            probe=None,
        )

    def _hop(self, source: Entry, target: str) -> Entry:
        if source.subject:
            return replace(source, url=target)
        key, chain = Entry.of(target).key, (*source.chain, source.key)
        hop = replace(source, url=target, key=key, parent=source.url, chain=chain, history=None)
        return self.admission.rooted(replace(hop, role=role_after_redirect(source, key)))

    async def _parsed(self, fetched: Fetched) -> Parsed:
        entry, exchange, tuning = fetched.entry, fetched.exchange, self._tuning
        size_limit = self._manifest.settings.get("DOWNLOAD_MAXSIZE") or Plan.size_limit
        task = Task(
            *(entry.url, exchange.head, exchange.body, entry.key, entry.may_be_sitemap),
            *(Similarity.of(tuning), size_limit, tuning.read_timeout),
            digest=entry.history.digest if entry.history else None,
            wants_assets=fetched.options.assets,
            converters=tuning.converters,
            selectors=Selectors(fetched.options.content, fetched.options.drop),
            schemes=self._manifest.schemes,
        )
        reading = await self._readers.read(task)
        entry = replace(entry, role=role_by_content(entry, reading.document, self._admits))
        page = replace(fetched, entry=entry).parsed(reading)
        if entry.role is Role.PAGE and not page.is_own:  # Whatever is archived may be kept.
            page = replace(page, restrictions=page.directives & Directives.NOFOLLOW)
        original = page.as_original() if page.is_indexable else None
        return replace(page, verdict=Verdict(original, None)) if original else page


def _confirms(entry: Entry, exchange: Exchange) -> bool:
    if not (validators := entry.history and entry.history.validators):
        return False
    status = exchange.head.status
    return status == 304 or (status == 200 and checksum(exchange.body) == validators.body)
