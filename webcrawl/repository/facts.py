"""What a crawl's workers agree on, as facts that its store shares."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from webcrawl.options.tuning import FLEET_SETTINGS
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.repository.job import FORMAT, Manifest

SEED = "seed "
FOUND = "found "
WORKER = "worker "


def fixed_facts(manifest: Manifest, measure: Similarity) -> dict[str, str]:
    return {
        "format": str(FORMAT),
        "spider": manifest.spider,
        "likeness": json.dumps(asdict(measure)),
    }


def fleet_facts(manifest: Manifest) -> dict[str, str]:
    """What a worker that joins takes over."""
    settings = {name: value for name, value in manifest.settings.items() if name in FLEET_SETTINGS}
    return {
        "options": json.dumps(manifest.options),
        "settings": json.dumps(settings),
        WORKER + manifest.worker: "1",
    } | seed_facts(manifest.seeds, manifest.found)


def seed_facts(seeds: Iterable[str], found: Iterable[str]) -> dict[str, str]:
    return dict.fromkeys([*(SEED + url for url in seeds), *(FOUND + url for url in found)], "1")


def named(kind: str, facts: Mapping[str, str]) -> list[str]:
    return sorted(name.removeprefix(kind) for name in facts if name.startswith(kind))
