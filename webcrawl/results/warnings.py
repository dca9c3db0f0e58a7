"""The named warnings of a crawl. Each tells of something that may have cost pages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Store
from webcrawl.frontier.origin import LoginWalls
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Manifest
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import host_of

_SEEDS_EXAMINED = 100
_FEWEST_WALLS = 3
_SHARE_OF_WALLS = 0.2  # A healthy site has a few links that lead to its login, too.


@dataclass(frozen=True)
class CrawlWarning:
    name: str
    count: int  # This many URLs are affected.
    example: str
    cause: str
    advice: str
    options: dict[str, str] = field(default_factory=dict)  # A resume with these is the remedy.


def warnings_of(
    manifest: Manifest, catalogue: Catalogue, store: Store, refusals: Mapping[str, int]
) -> list[CrawlWarning]:
    seeds = manifest.seeds[:_SEEDS_EXAMINED]
    hosts = dict.fromkeys(map(host_of, seeds))
    walled = {host: found for host in hosts if (found := _login_wall(host, store))}
    others = [seed for seed in seeds if host_of(seed) not in walled]
    return [*walled.values(), *_nofollow_seeds(others, manifest, catalogue, refusals)]


def _login_wall(host: str, store: Store) -> CrawlWarning | None:
    walls, queue = LoginWalls.of(store.host_state(host)), store.host(host)
    many = max(_FEWEST_WALLS, _SHARE_OF_WALLS * (queue.pages if queue else 0))
    if not (walls.has_seed or walls.urls >= many):
        return None
    return CrawlWarning(
        "login_wall",
        walls.urls,
        walls.example,
        f"{host} wants a login",
        "give it a [site.login] in a crawl file, or check the login or cookies that it has",
        {"config": "FILE"},
    )


def _nofollow_seeds(
    seeds: list[str], manifest: Manifest, catalogue: Catalogue, refusals: Mapping[str, int]
) -> Iterator[CrawlWarning]:
    if not (count := refusals.get(Reason.ROBOTS_NOFOLLOW)):
        return
    states = (catalogue.end_of_redirects(canonical_key(seed)) for seed in seeds)
    visits = (catalogue.visit(state["visit"]) for state in states if state and state["visit"])
    if urls := [visit["url"] for visit in visits if visit["nofollow"]]:
        own = dict.fromkeys([*manifest.options.get("own", ()), *map(host_of, urls)])
        cause = "a seed says nofollow, so its links were left"
        advice = "if the site is yours, say so"
        yield CrawlWarning("seed_nofollow", count, urls[0], cause, advice, {"own": ",".join(own)})
