"""The warnings for seeds that lead nowhere: a login wall, and nofollow."""

from collections.abc import Iterator, Mapping

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import Store
from webcrawl.frontier.origin import LoginWalls
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Manifest
from webcrawl.results.warnings.model import CrawlWarning, Remedy
from webcrawl.urls.resolve import host_of

_SEEDS_EXAMINED = 100


def of_seeds(
    manifest: Manifest, catalogue: Catalogue, store: Store, refusals: Mapping[str, int]
) -> list[CrawlWarning]:
    seeds = manifest.seeds[:_SEEDS_EXAMINED]
    hosts = dict.fromkeys(map(host_of, seeds))
    walled = {host: found for host in hosts if (found := _login_wall(host, manifest, store))}
    others = [seed for seed in seeds if host_of(seed) not in walled]
    return [*walled.values(), *_nofollow_seeds(others, manifest, catalogue, refusals)]


def owning(manifest: Manifest, urls: list[str]) -> Remedy:
    """Return the remedy that adds the hosts of these URLs to the user's own."""
    own = dict.fromkeys([*manifest.options.get("own", ()), *map(host_of, urls)])
    return Remedy(options={"own": ",".join(own)})


def _login_wall(host: str, manifest: Manifest, store: Store) -> CrawlWarning | None:
    if (walls := LoginWalls.barring(host, store)) is None:
        return None
    return CrawlWarning(
        "login_wall",
        walls.urls,
        walls.example,
        f"{host} wants a login",
        "give it a [site.login] in a crawl file or HTTPAUTH_USER, or check the login that it has",
        Remedy(options={"config": manifest.sources.crawl_file or "crawl.toml"}),
    )


def _nofollow_seeds(
    seeds: list[str], manifest: Manifest, catalogue: Catalogue, refusals: Mapping[str, int]
) -> Iterator[CrawlWarning]:
    if not (count := refusals.get(Reason.ROBOTS_NOFOLLOW)):
        return
    states = (catalogue.end_of_redirects(catalogue.key_of(seed)) for seed in seeds)
    visits = (catalogue.visit(state["visit"]) for state in states if state and state["visit"])
    if urls := [visit["url"] for visit in visits if visit["nofollow"]]:
        cause = "a seed says nofollow, so its links were left"
        advice = "if the site is yours, say so"
        yield CrawlWarning("seed_nofollow", count, urls[0], cause, advice, owning(manifest, urls))
