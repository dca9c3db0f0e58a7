"""What the workers of a crawl agree on, which is kept in the crawl's state."""

from collections.abc import Container, Iterable
from dataclasses import asdict
from typing import Any

from webcrawl.frontier.contract import Store
from webcrawl.frontier.state import Table, Value
from webcrawl.options.tuning import FLEET_SETTINGS, Tuning
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.job import Manifest

SPIDER = Value("spider", "", str, str)
SIMILARITY = Value[dict[str, Any]]("similarity", {})  # The duplicate index rests on this measure.
OPTIONS = Value[dict[str, Any]]("options", {})
SETTINGS = Value[dict[str, Any]]("settings", {})
LOGINS = Value[list[str]]("logins", [])  # The crawl logs in through a form at these hosts.
STORAGE = Value("storage", "", str, str)  # The first worker that published named this place.
REBUILDING = Value("rebuilding", 0)  # This is 1 while the frontier is only a part of the crawl.

# These three are sets, whose members have the value 1.
SEEDS = Table("seeds", int, str)
FOUND_SEEDS = Table[int]("found seeds")  # A search engine gave these seeds.
JOINED = Table[int]("joined")  # These workers have joined at some time.


def measure_of(manifest: Manifest) -> Similarity:
    """Return the measure by which a job's latest start found duplicates."""
    return Similarity.of(Tuning.from_settings(manifest.in_force))


def share_identity(store: Store, manifest: Manifest, measure: Similarity) -> None:
    """Record what no later start of the crawl may change."""
    SPIDER.write(store, manifest.spider)
    SIMILARITY.write(store, asdict(measure))


def share_with_fleet(store: Store, manifest: Manifest, known: Container[str] = ()) -> None:
    """Record what a worker that joins takes over, and then that this worker has joined."""
    OPTIONS.write(store, manifest.portable_options)
    SETTINGS.write(store, {n: v for n, v in manifest.settings.items() if n in FLEET_SETTINGS})
    share_seeds(store, (seed for seed in manifest.seeds if seed not in known), manifest.found)
    JOINED.write(store, {manifest.worker: 1})


def share_seeds(store: Store, seeds: Iterable[str], found: Iterable[str]) -> None:
    """Record the found seeds first, so that none of them ever passes for one that a user named."""
    FOUND_SEEDS.write(store, dict.fromkeys(found, 1))
    SEEDS.write(store, dict.fromkeys(seeds, 1))
