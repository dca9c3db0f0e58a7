"""All that was decided before a crawl started."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from webcrawl.fetch.logins import Logins
from webcrawl.frontier.budget import Budget
from webcrawl.frontier.ordering import Ordering
from webcrawl.options.arguments import Options
from webcrawl.options.choice import order_name, order_named
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.policy.admission import Admission
from webcrawl.repository.job import Manifest
from webcrawl.repository.storage.storage import Storage
from webcrawl.urls.seed_index import SeedIndex

_FEW_SEEDS = 1000


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    options: Options
    tuning: Tuning
    capacity: int  # This many requests may be under way at once.
    most_idle: int  # This many idle connections are kept open.
    max_url_length: int
    logins: Logins
    resumed: bool
    refresh: str | None = None  # This is as given at this start, since no job keeps it.
    size_limit: int = 2**30  # This many bytes of a body are unpacked and read.
    body_limit: float = math.inf  # This many are downloaded.
    has_own_code: bool = False  # The project has a spider or components of its own.
    filters_urls: bool = True  # The URL filter, or a subclass of it, is enabled.
    stores_pages: bool = True  # The storage pipeline, or a subclass of it, is enabled.
    fleet_seeds: Sequence[str] = ()  # Redis had these when this start began.
    storage: Storage | None = None
    follower: int = 0  # With `workers`, this is the number of a process that another has started.
    for_followers: Mapping[str, Any] = field(default_factory=dict, repr=False)  # their settings

    @property
    def process_name(self) -> str:
        """The name of this process's leases and WARC files.

        A follower's leases count as its leader's too, so a resume takes them all back at once.
        """
        return self.manifest.worker + (f".{self.follower}" if self.follower else "")

    @cached_property
    def budget(self) -> Budget:
        return Budget(self.options.max_pages, self.options.max_bytes, self.options.max_time)

    @cached_property
    def hosts(self) -> HostOptions:
        return HostOptions(self.options, self.tuning.hosts)

    @cached_property
    def renders(self) -> bool:
        return any(options.render != "never" for options in self.hosts)

    @cached_property
    def wants_resources(self) -> bool:
        return self.options.assets or self.options.check_links or self.renders or self.has_own_code

    @cached_property
    def seeds(self) -> SeedIndex:
        return SeedIndex(self.manifest.seeds)

    @cached_property
    def order_name(self) -> str:
        return order_name(self.options, self.tuning, was_chosen="order" in self.manifest.options)

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering(
            order_named(self.order_name, self.tuning),
            demotes=self.tuning.demote_spam,
            few_seeds=len(self.manifest.seeds) <= _FEW_SEEDS,
            views_last=not self.manifest.own_spider,
        )

    @cached_property
    def admission(self) -> Admission:
        rules = (self.seeds, self.options, self.tuning, self.max_url_length)
        return Admission(*rules, filters_pages=self.filters_urls, has_login=bool(self.logins))
