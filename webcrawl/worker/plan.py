"""All that was decided before a crawl started."""

from dataclasses import dataclass
from functools import cached_property

from webcrawl.options.admission import Admission
from webcrawl.options.arguments import Options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.logins import Logins
from webcrawl.options.tuning import Tuning
from webcrawl.repository.job import Manifest
from webcrawl.urls.resolve import origin_of


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    options: Options
    tuning: Tuning
    capacity: int  # requests under way at once
    most_idle: int  # connections
    max_url_length: int
    logins: Logins
    resumed: bool

    @cached_property
    def hosts(self) -> HostOptions:
        return HostOptions(self.options, self.tuning.hosts)

    @cached_property
    def seed_origins(self) -> frozenset[str]:
        return frozenset(map(origin_of, self.manifest.seeds))

    @cached_property
    def admission(self) -> Admission:
        return Admission(self.manifest.seeds, self.options, self.tuning, self.max_url_length)
